import { once } from "node:events";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { Transport } from "../../src/github/transport.ts";

const TEXT = JSON.stringify({ title: "Größe ".repeat(500) });
const PACKED = { "content-type": "application/json", "content-encoding": "gzip" };

async function answeredWith(status, headers, body) {
  const server = createServer((_, response) => response.writeHead(status, headers).end(body)).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const apiUrl = `http://127.0.0.1:${server.address().port}`;
  const options = { apiUrl, token: () => "token", writeGapMs: 0, env: {}, now: Date.now, log: { debug() {} } };
  const transport = new Transport({ ...options, signal: new AbortController().signal });
  const response = await transport.fetch(`${apiUrl}/repos/acme/app/actions/runs`, {}, false);
  return { status: response.status, text: await response.text() };
}

test("a compressed reply is unpacked", async () => {
  expect(await answeredWith(200, PACKED, gzipSync(TEXT))).toMatchObject({ status: 200, text: TEXT });
});

test("a compressed reply that ends early is an error", async () => {
  await expect(answeredWith(200, PACKED, gzipSync(TEXT).subarray(0, 30))).rejects.toThrow("No whole answer");
});

test("a reply without content may still say that it is compressed", async () => {
  expect(await answeredWith(204, PACKED, "")).toMatchObject({ status: 204, text: "" });
});
