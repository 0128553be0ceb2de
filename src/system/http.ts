import { unescape as decode } from "node:querystring";
import { Agent, type Dispatcher, fetch, ProxyAgent, type Response } from "undici";
import type { Environment } from "./program.ts";
import { describeError, errorCode } from "./user-error.ts";

export interface HttpRequest {
  method: string;
  url: string;
  headers: Record<string, string>;
  body?: string | undefined;
}

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
/** By the proxy's address, or "" for none. Each keeps its connections open between requests. */
const dispatchers = new Map<string, Dispatcher>();

/** Sends one request, through the proxy if `env` names one, and follows no redirect. The caller reads or cancels the body. */
export async function sendRequest(
  { url, ...request }: HttpRequest,
  env: Environment,
  signal: AbortSignal,
): Promise<Response> {
  const proxy = parseProxy(new URL(url), env);
  const dispatcher = dispatchers.get(proxy?.href ?? "") ?? (proxy ? new ProxyAgent(proxy.href) : new Agent());
  dispatchers.set(proxy?.href ?? "", dispatcher);
  try {
    return await fetch(url, { ...request, dispatcher, signal, redirect: "manual" });
  } catch (error) {
    // `fetch` itself says only "fetch failed".
    const cause = rootCause(error);
    if (!proxy || signal.aborted) throw cause;
    throw new Error(`${describeError(cause) || errorCode(cause)}, through the proxy ${proxy.host}`);
  }
}

function rootCause(error: unknown): unknown {
  return error instanceof Error && error.cause ? rootCause(error.cause) : error;
}

/** The `user:password@` of an address, as the value of an authorization header. */
export function basicLogin({ username, password }: URL): string | null {
  return username || password ? `Basic ${Buffer.from(decode(`${username}:${password}`)).toString("base64")}` : null;
}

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
