import type { Environment } from "./program.ts";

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
