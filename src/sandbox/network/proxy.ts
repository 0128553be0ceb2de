import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { type Duplex, pipeline } from "node:stream";
import { type Host, hostOfUrl, isCovered, parseHost, renderHost } from "../../config/hosts.ts";
import type { Environment } from "../../system/program.ts";
import { describeError, errorCode } from "../../system/user-error.ts";
import { type Access, checkAccess, entryFor } from "./access.ts";
import { findOwnersProxy, openTunnel, sendOn, type Upstream } from "./upstream.ts";

export interface ProxyOptions {
  access: Access;
  /** Holds the owner's own proxy variables. */
  env: Environment;
  /** Ends the connections to the outside. */
  signal: AbortSignal;
  /** These are called for a host that is not listed, with the entry for `sandbox.hosts` that would list it. */
  onReached(entry: string): void;
  onRefused(entry: string): void;
}

class Refusal extends Error {}

/** These concern the hop to the proxy alone. */
const HOP_HEADERS = ["connection", "keep-alive", "proxy-connection", "proxy-authorization", "upgrade"];

/** An HTTP proxy that passes on only what `access` allows. It never looks inside a tunnel. */
export function createProxy(options: ProxyOptions): Server {
  const server = createServer({ requestTimeout: 0 }, (request, response) => {
    forward(request, response, options).catch((error: unknown) => {
      if (response.headersSent) return void response.destroy();
      const { status, text } = explain(error);
      response.writeHead(status, text, { connection: "close" }).end(`${text}\n`);
    });
  });
  return server.on("connect", (request: IncomingMessage, client: Duplex, head: Buffer) => {
    client.on("error", () => {}).unshift(head);
    tunnel(request, client, options).catch((error: unknown) => {
      const { status, text } = explain(error);
      client.resume().end(`HTTP/1.1 ${status} ${text}\r\nContent-Length: ${text.length + 1}\r\n\r\n${text}\n`);
    });
  });
}

/** Passes bytes both ways. Each side may end its half by itself, and a failure of one ends both. */
export function joinSockets(a: Duplex, b: Duplex): void {
  pipeline(a, b, () => {});
  pipeline(b, a, () => {});
}

async function tunnel(request: IncomingMessage, client: Duplex, options: ProxyOptions): Promise<void> {
  const upstream = await findUpstream(parseHost(request.url ?? ""), "https", options);
  const outside = await openTunnel(upstream);
  noteReached(upstream, options);
  client.write("HTTP/1.1 200 Connection Established\r\n\r\n");
  joinSockets(client, outside);
}

async function forward(request: IncomingMessage, response: ServerResponse, options: ProxyOptions): Promise<void> {
  if (!/^https?:\/\//i.test(request.url ?? "")) throw new Error("the request names no host");
  const url = new URL(request.url ?? "");
  const upstream = await findUpstream(hostOfUrl(url), url.protocol === "https:" ? "https" : "http", options);
  // With a Host header of its own, a request could reach another site on the same server.
  const headers = { ...withoutHopHeaders(request), host: url.host };
  const answer = await new Promise<IncomingMessage>((resolve, reject) => {
    const sending = sendOn(upstream, url, { method: request.method, headers });
    request.pipe(sending.on("response", resolve).on("error", reject));
    response.on("close", () => sending.destroy());
  });
  noteReached(upstream, options);
  response.writeHead(answer.statusCode ?? 502, withoutHopHeaders(answer));
  pipeline(answer, response, () => {});
}

/** Throws unless the host is allowed. */
async function findUpstream(host: Host | null, scheme: "http" | "https", options: ProxyOptions): Promise<Upstream> {
  const { access, env, signal } = options;
  if (!host?.port || host.name.startsWith("*")) throw new Error("the request names no host and port");
  const verdict = await checkAccess(access, host);
  if (verdict.kind === "refused") {
    options.onRefused(entryFor(host));
    throw new Refusal(verdict.why);
  }
  const proxy = findOwnersProxy(host, scheme, env);
  // Behind a company's proxy, outside names often resolve only there.
  const isListed = isCovered(host, access.listed);
  if (!verdict.addresses && !proxy && !isListed) throw new Error(`${renderHost(host)} was not found`);
  return { host, proxy, addresses: verdict.addresses, signal };
}

function noteReached({ host }: Upstream, { access, onReached }: ProxyOptions): void {
  if (!isCovered(host, access.listed)) onReached(entryFor(host));
}

function withoutHopHeaders({ headers }: IncomingMessage): IncomingMessage["headers"] {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_HEADERS.includes(name)));
}

/** The text goes into the status line too, since that is all that most programs show of a refused tunnel. */
function explain(error: unknown): { status: number; text: string } {
  if (error instanceof Refusal) return { status: 403, text: `Refused by ralph's sandbox: ${error.message}` };
  const cause = (describeError(error) || errorCode(error) || "").replace(/[^ -~]/g, " ");
  return { status: 502, text: `ralph's proxy could not connect: ${cause}` };
}
