// The way out for a connection that was allowed: straight to the host, or through the owner's own proxy.

import type { LookupAddress } from "node:dns";
import { once } from "node:events";
import { type ClientRequest, request as httpRequest, type IncomingMessage, type RequestOptions } from "node:http";
import { request as httpsRequest } from "node:https";
import { connect, type LookupFunction, type Socket } from "node:net";
import { urlToHttpOptions } from "node:url";
import { coversHost, type Host, isLocal, parseHost, renderHost } from "../../config/hosts.ts";
import { basicLogin, parseProxyAddress } from "../../system/http.ts";
import type { Environment } from "../../system/program.ts";

/** An allowed connection. */
export interface Upstream {
  host: Host;
  /** The owner's proxy, or null to connect directly. */
  proxy: URL | null;
  /** The addresses that a direct connection must use, so that a second lookup cannot give another. Null for any. */
  addresses: LookupAddress[] | null;
  signal: AbortSignal;
}

/** The proxy that the owner's variables name for this host, read as curl reads them. */
export function findOwnersProxy(host: Host, scheme: "http" | "https", env: Environment): URL | null {
  const read = (name: string): string => (env[name] || env[name.toUpperCase()] || "").trim();
  const written = read(`${scheme}_proxy`);
  const isExempt = (entry: string): boolean => {
    const domain = parseHost(entry.replace(/^\*?\./, ""));
    if (!domain) return entry === "*";
    return coversHost(domain, host) || coversHost({ ...domain, name: `*.${domain.name}` }, host);
  };
  const exemptions = read("no_proxy").split(/[\s,]+/);
  if (!written || isLocal(host) || exemptions.some(isExempt)) return null;
  return parseProxyAddress(written, `${scheme.toUpperCase()}_PROXY`);
}

export async function openTunnel({ host, proxy, addresses, signal }: Upstream): Promise<Socket> {
  if (!proxy) {
    const socket = connect({ host: host.name, port: host.port ?? 0, allowHalfOpen: true, ...pinned(addresses) });
    await once(socket, "connect", { signal }).catch((error: unknown) => {
      socket.destroy();
      throw error;
    });
    return socket;
  }
  const path = renderHost(host);
  const asking = askProxy(proxy, { method: "CONNECT", path, headers: { host: path }, signal }).end();
  const [response, socket, head] = (await once(asking, "connect")) as [IncomingMessage, Socket, Buffer];
  if (response.statusCode !== 200) {
    socket.destroy();
    throw new Error(`the proxy ${proxy.host} answered ${response.statusCode}`);
  }
  socket.unshift(head);
  return socket;
}

/** Starts a request that did not come through a tunnel. The caller writes its body. */
export function sendOn({ proxy, addresses, signal }: Upstream, url: URL, options: RequestOptions): ClientRequest {
  if (proxy) return askProxy(proxy, { ...options, signal, path: url.href });
  return requestTo(url, { ...options, signal, ...pinned(addresses) });
}

function askProxy(proxy: URL, options: RequestOptions): ClientRequest {
  const login = basicLogin(proxy);
  const headers = { ...options.headers, ...(login && { "proxy-authorization": login }) };
  return requestTo(new URL(proxy.origin), { ...options, headers });
}

function requestTo(url: URL, options: RequestOptions): ClientRequest {
  const request = url.protocol === "https:" ? httpsRequest : httpRequest;
  return request({ ...urlToHttpOptions(url), agent: false, ...options });
}

function pinned(addresses: LookupAddress[] | null): { lookup?: LookupFunction; autoSelectFamily: true } {
  return { autoSelectFamily: true, ...(addresses && { lookup: (_name, _options, done) => done(null, addresses) }) };
}
