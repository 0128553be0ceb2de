import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished, vi } from "vitest";

/** A loopback server that takes what ntfy or a webhook would, for the length of one test. */
export async function startPhone() {
  const phone = {
    url: "",
    status: 200,
    headers: {},
    requests: [],
    alerts: () => phone.requests.map(({ body }) => JSON.parse(body)),
  };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    if (phone.status === 200) phone.requests.push({ path: request.url, headers: request.headers, body });
    response.writeHead(phone.status, phone.headers).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  phone.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return phone;
}

/** Waits until `check` no longer throws. */
export const eventually = (check) => vi.waitFor(check, { timeout: 90_000, interval: 50 });
