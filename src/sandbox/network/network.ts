import { once } from "node:events";
import { mkdirSync, readFileSync } from "node:fs";
import { connect, createServer, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { type Host, isLocal } from "../../config/hosts.ts";
import { packageFile } from "../../system/package-files.ts";
import { quoteForShell } from "../../text/plain-text.ts";
import { createProxy, joinSockets, type ProxyOptions } from "./proxy.ts";

/** The only way out of a sandbox that has a network namespace of its own. */
export interface Network {
  /** Holds the sockets. The sandbox must show it. */
  folder: string;
  /** Lines of shell that open the ports inside. They must run before the command. */
  script: string;
  /** These send programs to the proxy. */
  env: Record<string, string>;
}

/** Above the ports that Linux hands out by itself, and not one that a project is likely to use. */
const PROXY_PORT = 61_128;
const MOST_CONNECTIONS = 1000;

/** Listens in `folder` for the proxy and for each listed port of this machine, until `options.signal` aborts. */
export async function openNetwork(folder: string, options: ProxyOptions): Promise<Network> {
  mkdirSync(folder);
  const servers = new Map<number | null, Server>([[PROXY_PORT, createProxy(options)]]);
  for (const host of options.access.listed.filter(isLocal))
    if (!servers.has(host.port)) servers.set(host.port, createForwarder(host));
  const sockets = await Promise.all(
    [...servers].map(([port, server]) => listen(server, join(folder, `${port}.sock`), options.signal)),
  );
  return { folder, script: renderBridge(sockets), env: proxyVariables(options.env) };
}

function createForwarder({ name, port }: Host): Server {
  return createServer({ allowHalfOpen: true }, (inside) =>
    joinSockets(inside, connect({ host: name, port: port ?? 0, allowHalfOpen: true, noDelay: true })),
  );
}

async function listen(server: Server, path: string, signal: AbortSignal): Promise<string> {
  const connections = new Set<Socket>();
  server.maxConnections = MOST_CONNECTIONS;
  server.on("connection", (socket) => connections.add(socket.once("close", () => connections.delete(socket))));
  signal.addEventListener("abort", () => {
    server.close();
    for (const socket of connections) socket.destroy();
  });
  await once(server.listen(path), "listening");
  // A connection that cannot be accepted fails for the command, and must not end ralph.
  server.on("error", () => {});
  return path;
}

function renderBridge(sockets: string[]): string {
  const source = readFileSync(packageFile("src/sandbox/network/bridge.cjs"), "utf8");
  const words = [process.execPath, "-e", source, ...sockets].map(quoteForShell).join(" ");
  return `said=$(unset NODE_OPTIONS NODE_EXTRA_CA_CERTS; cd /; exec ${words} </dev/null 2>/dev/null &)
[ "$said" = ready ] || { echo "The sandbox's network did not start. $said" >&2; exit 1; }`;
}

function proxyVariables(env: ProxyOptions["env"]): Record<string, string> {
  const proxy = `http://127.0.0.1:${PROXY_PORT}`;
  const common = {
    http_proxy: proxy,
    https_proxy: proxy,
    all_proxy: proxy,
    no_proxy: "localhost,127.0.0.1,::1,0.0.0.0",
  };
  // Java reads none of the usual variables.
  const java = [
    ...["http", "https"].map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${PROXY_PORT}`),
    "-Daether.connector.http.useSystemProperties=true",
  ].join(" ");
  return Object.fromEntries([
    ...Object.entries(common).flatMap(([name, value]) => [name, name.toUpperCase()].map((spelled) => [spelled, value])),
    ...["MAVEN_OPTS", "GRADLE_OPTS", "SBT_OPTS"].map((name) => [name, `${env[name] ?? ""} ${java}`.trim()]),
    ...["YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"].map((name) => [name, proxy]),
    ["NODE_USE_ENV_PROXY", "1"],
    // npm's check for a newer npm would be refused, and named to the owner as if the work had needed it.
    ["npm_config_update_notifier", "false"],
  ]);
}
