import { unescape as decode } from "node:querystring";
import { type Dispatcher, EnvHttpProxyAgent, fetch, type Response } from "undici";
import type { Environment } from "./program.ts";
import { describeError, errorCode } from "./user-error.ts";

export interface HttpRequest {
  method: string;
  url: string;
  headers: Record<string, string>;
  body?: string | Buffer | undefined;
}

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
/** By their proxy settings. Each keeps its connections open between requests. */
const dispatchers = new Map<string, Dispatcher>();

/** Sends one request, through the proxy if `env` names one, and follows no redirect. The caller reads or cancels the body. */
export async function sendRequest(
  { url, ...request }: HttpRequest,
  env: Environment,
  signal: AbortSignal,
): Promise<Response> {
  const proxy = parseProxy(new URL(url), env);
  const settings = { httpProxy: "", httpsProxy: proxy?.href ?? "", noProxy: env.no_proxy || env.NO_PROXY || "" };
  const key = JSON.stringify(settings);
  const dispatcher = dispatchers.get(key) ?? new EnvHttpProxyAgent(settings);
  dispatchers.set(key, dispatcher);
  try {
    return await fetch(url, { ...request, dispatcher, signal, redirect: "manual" });
  } catch (error) {
    // `fetch` itself says only "fetch failed".
    const cause = rootCause(error);
    if (!proxy || signal.aborted) throw cause;
    throw new Error(`${describeError(cause) || errorCode(cause)}, with HTTPS_PROXY set to ${proxy.host}`, { cause });
  }
}

function rootCause(error: unknown): unknown {
  return error instanceof Error && error.cause ? rootCause(error.cause) : error;
}

/** The `user:password@` of an address, as the value of an authorization header. */
export function basicLogin({ username, password }: URL): string | null {
  return username || password ? `Basic ${Buffer.from(decode(`${username}:${password}`)).toString("base64")}` : null;
}

/** The proxy that the variables name. Null for plain http and for loopback, which never go through one. */
export function parseProxy(url: URL, env: Environment): URL | null {
  const written = (env.https_proxy || env.HTTPS_PROXY)?.trim();
  if (!written || url.protocol !== "https:" || LOOPBACK.test(url.hostname)) return null;
  return parseProxyAddress(written, "HTTPS_PROXY");
}

export function parseProxyAddress(written: string, variable: string): URL {
  const address = written.includes("://") ? written : `http://${written}`;
  // The value is not quoted, as it may hold a password.
  if (!/^https?:/i.test(address) || !URL.canParse(address))
    throw new Error(`${variable} must look like http://proxy.example:3128`);
  return new URL(address);
}
