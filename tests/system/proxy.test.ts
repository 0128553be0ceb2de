import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { TLSSocket } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { parseProxy, sendRequest } from "../../src/system/http.ts";
import { makeCertificate } from "../support/model/certificate.ts";
import { startPhone } from "../support/phone.ts";
import { quickTest, useLauncher } from "../support/world.ts";

const PROXY = "http://proxy.invalid:3128/";
const API = "https://api.github.com/graphql";
const GET = { method: "GET", url: "https://github.invalid/", headers: {}, body: undefined };

/** A proxy on loopback, behind which each `host:port` of `sites` is a server on loopback. It wants me:p@ss. */
async function startProxy(sites) {
  const certificate = makeCertificate(Object.keys(sites).map((site) => site.split(":")[0]));
  const sockets = [];
  const server = createServer().on("connect", ({ url, headers }, socket) => {
    if (headers["proxy-authorization"] !== `Basic ${btoa("me:p@ss")}`) return socket.end("HTTP/1.1 407 Log in\r\n\r\n");
    sockets.push(socket);
    if (!sites[url]) return;
    socket.write("HTTP/1.1 200 Connection Established\r\n\r\n");
    const secure = new TLSSocket(socket, { isServer: true, ...certificate });
    pipeline(secure, connect(Number(new URL(sites[url]).port), "127.0.0.1"), secure, () => {});
  });
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${server.address().port}`;
  return { server, host, url: `http://me:p%40ss@${host}`, cert: certificate.cert };
}

test.each([
  [API, { HTTPS_PROXY: PROXY }, PROXY],
  [API, { https_proxy: " proxy.invalid:3128 ", HTTPS_PROXY: "http://other.invalid" }, PROXY],
  [API, { HTTPS_PROXY: "" }, undefined],
  ["https://127.0.0.1:8443/", { HTTPS_PROXY: PROXY }, undefined],
  ["http://ntfy.lan/topic", { HTTPS_PROXY: PROXY }, undefined],
])("%s with %j goes through %s", (url, env, proxy) => {
  expect(parseProxy(new URL(url), env)?.href).toBe(proxy);
});

// 0.0.0.0 leads to this machine, but is not one of the names that always skip the proxy.
test.each([
  [{ NO_PROXY: "github.com,0.0.0.0:8443,," }, 1],
  [{ NO_PROXY: "localhost, 0.0.0.0" }, 0],
  [{ no_proxy: "0.0.0.0", NO_PROXY: "github.com" }, 0],
  [{ NO_PROXY: "*" }, 0],
])("with %j the proxy is asked %i times", async (variables, expected) => {
  const proxy = await startProxy({});
  let asked = 0;
  proxy.server.on("connect", () => asked++);
  const request = { ...GET, url: `https://0.0.0.0:${proxy.server.address().port}/` };
  const env = { HTTPS_PROXY: proxy.host, ...variables };
  await expect(sendRequest(request, env, new AbortController().signal)).rejects.toThrow();
  expect(asked).toBe(expected);
});

test("a proxy of another kind is refused, without quoting its password", () => {
  expect(() => parseProxy(new URL(API), { HTTPS_PROXY: "socks5://me:secret@proxy.invalid" })).toThrow(
    /^HTTPS_PROXY must look like http:\/\/proxy.example:3128$/,
  );
});

test("a proxy's refusal is not taken for the site's answer, and its silence can be cut short", async () => {
  const proxy = await startProxy({ "other.invalid:443": "" });
  const stop = new AbortController();
  await expect(sendRequest(GET, { HTTPS_PROXY: proxy.host }, stop.signal)).rejects.toThrow(
    new RegExp(`407.*, with HTTPS_PROXY set to ${proxy.host}$`),
  );
  proxy.server.on("connect", () => stop.abort());
  await expect(sendRequest(GET, { HTTPS_PROXY: proxy.url }, stop.signal)).rejects.toThrow("aborted");
});

test("the site's certificate is checked inside the tunnel", async () => {
  const phone = await startPhone();
  const proxy = await startProxy({ "github.invalid:443": phone.url });
  await expect(sendRequest(GET, { HTTPS_PROXY: proxy.url }, new AbortController().signal)).rejects.toThrow(
    /self.signed certificate/,
  );
  expect(phone.requests).toEqual([]);
});

quickTest("behind a proxy, a run reaches GitHub Enterprise and the phone", async ({ scene }) => {
  const { dir, github, ralph, owner, agent } = scene;
  const phone = await startPhone();
  const proxy = await startProxy({ "github.invalid:443": github.apiUrl, "ntfy.invalid:443": phone.url });
  writeFileSync(join(dir, "authority.pem"), proxy.cert);
  // Node reads NODE_EXTRA_CA_CERTS only as it starts.
  useLauncher({ ralph });
  Object.assign(ralph.env, { HTTPS_PROXY: proxy.url, NODE_EXTRA_CA_CERTS: join(dir, "authority.pem") });
  ralph.configure({
    github: { api_url: "https://github.invalid" },
    notify: { ntfy: "https://ntfy.invalid/topic", quiet: "never" },
  });
  await owner.filesReadyIssue("Export a bundle");
  agent.commits("a.ts");
  await ralph.runs();
  expect(await owner.digest()).toContain("→ [PR #2]");
  expect(phone.requests).toMatchObject([{ path: "/topic", headers: { host: "ntfy.invalid" } }]);
});
