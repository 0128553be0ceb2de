import { once } from "node:events";
import { type IncomingMessage, request as plainRequest } from "node:http";
import { request as secureRequest } from "node:https";
import { isIP, type Socket } from "node:net";
import { unescape as decode } from "node:querystring";
import { connect, type TLSSocket } from "node:tls";
import type { Environment } from "./program.ts";
import { describeError, errorCode } from "./user-error.ts";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** The proxy that the variables name for `url`, or null to go there directly. Only https goes through one. */
export function parseProxy(url: URL, env: Environment): URL | null {
  const written = (env.https_proxy || env.HTTPS_PROXY)?.trim();
  if (!written || url.protocol !== "https:" || LOOPBACK.test(url.hostname)) return null;
  const exceptions = (env.no_proxy || env.NO_PROXY || "").toLowerCase().split(/[\s,]+/);
  if (exceptions.some((exception) => covers(exception, url))) return null;
  const address = written.includes("://") ? written : `http://${written}`;
  // The value is not quoted, as it may hold a password.
  if (!/^https?:/i.test(address) || !URL.canParse(address))
    throw new Error("HTTPS_PROXY must look like http://proxy.example:3128");
  return new URL(address);
}

/** `example.com`, `.example.com` and `*.example.com` all stand for that host and those below it. */
function covers(exception: string, { hostname, port }: URL): boolean {
  const domain = exception.replace(/^\*?\./, "");
  const names = [hostname, `${hostname}:${port || 443}`];
  return exception === "*" || names.some((name) => name === domain || (domain !== "" && name.endsWith(`.${domain}`)));
}

// Not `fetch`: it ignores the proxy variables, and loading it costs more than all the rest of an idle run's requests.

export interface HttpRequest {
  method: string;
  url: string;
  headers: Record<string, string>;
  body: string | undefined;
}

/** Sends one request, through the proxy if `env` names one, and follows no redirect. The caller reads or destroys the reply. */
export async function sendRequest(
  { method, url, headers, body }: HttpRequest,
  env: Environment,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  const target = new URL(url);
  const proxy = parseProxy(target, env);
  const tunnel = proxy && (await openTunnel(proxy, target, signal));
  const options = {
    method,
    signal,
    headers: { ...headers, ...(body !== undefined && { "content-length": Buffer.byteLength(body) }) },
    ...(tunnel && { createConnection: () => tunnel, defaultPort: 443 }),
  };
  return new Promise((resolve, reject) => {
    senderFor(target)(target, options, resolve).on("error", reject).end(body);
  });
}

/** The `user:password@` of an address, as the value of an authorization header. */
export function basicLogin({ username, password }: URL): string | null {
  return username || password ? `Basic ${Buffer.from(decode(`${username}:${password}`)).toString("base64")}` : null;
}

/** TLS runs inside the tunnel, so the proxy learns the host and nothing else. */
async function openTunnel(proxy: URL, target: URL, signal: AbortSignal): Promise<TLSSocket> {
  const path = `${target.hostname}:${target.port || 443}`;
  const login = basicLogin(proxy);
  const headers = { host: path, ...(login && { "proxy-authorization": login }) };
  const servername = serverName(proxy);
  const request = senderFor(proxy)(proxy.origin, {
    method: "CONNECT",
    path,
    headers,
    servername,
    signal,
    agent: false,
  });
  const [{ statusCode }, socket] = (await once(request.end(), "connect").catch((error: unknown) => {
    throw new Error(`the proxy ${proxy.host} cannot be reached: ${errorCode(error) ?? describeError(error)}`);
  })) as [IncomingMessage, Socket];
  if (statusCode === 200) return connect({ socket, host: bareHost(target), servername: serverName(target) });
  socket.destroy();
  throw new Error(`the proxy ${proxy.host} answered ${statusCode}`);
}

function senderFor({ protocol }: URL): typeof secureRequest {
  return protocol === "https:" ? secureRequest : plainRequest;
}

function bareHost({ hostname }: URL): string {
  return hostname.replace(/^\[|\]$/g, "");
}

/** TLS has no place for a numeric address. */
function serverName(url: URL): string {
  return isIP(bareHost(url)) ? "" : url.hostname;
}
