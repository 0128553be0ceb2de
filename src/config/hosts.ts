import { isIP } from "node:net";

/** An entry of `sandbox.hosts`, or a place that a command asks for. */
export interface Host {
  /** In lower case. An IPv6 address has no brackets. In an entry, a leading `*.` stands for every subdomain. */
  name: string;
  /** Null means any port. */
  port: number | null;
}

const NAME = /^(\*\.)?[a-z\d_-]{1,63}(\.[a-z\d_-]{1,63})*$/;
const LONGEST_NAME = 253;
const LOCAL_NAMES = ["localhost", "127.0.0.1", "::1"];

/** Reads `name`, `name:port` or a URL. Null if it is none of them. */
export function parseHost(text: string): Host | null {
  const authority = text.replace(/^[a-z][a-z\d+.-]*:\/\/([^/?#]*).*$/is, "$1").replace(/\/$/, "");
  const [, written = "", digits] = /^(\[[^\]]*\]|[^\s:/?#@\\]+)(?::(\d{1,5}))?$/.exec(authority) ?? [];
  if (!URL.canParse(`http://${written}`)) return null;
  // The URL parser gives each name and address one spelling, so that 0x7f.1 is 127.0.0.1.
  const name = new URL(`http://${written}`).hostname.replace(/^\[|[\].]$/g, "");
  const port = digits === undefined ? null : Number(digits);
  const isName = isIP(name) !== 0 || (name.length <= LONGEST_NAME && NAME.test(name));
  return isName && (port === null || (port >= 1 && port <= 65_535)) ? { name, port } : null;
}

/** The host of a URL, with the port that a request to it goes to. */
export function hostOfUrl(url: URL): Host | null {
  return parseHost(`${url.hostname}:${url.port || (url.protocol === "https:" ? 443 : 80)}`);
}

export function renderHost({ name, port }: Host): string {
  return `${name.includes(":") ? `[${name}]` : name}${port === null ? "" : `:${port}`}`;
}

/** Whether it is a name for this machine's own loopback. */
export function isLocal({ name }: Host): boolean {
  return LOCAL_NAMES.includes(name);
}

/** A port of this machine is opened again inside the sandbox, where only a privileged process could open a low one. */
export function canBeListed(host: Host): boolean {
  return !isLocal(host) || (host.port ?? 0) >= 1024;
}

export function isCovered(host: Host, entries: readonly Host[]): boolean {
  return entries.some((entry) => coversHost(entry, host));
}

export function coversHost(entry: Host, { name, port }: Host): boolean {
  const isNamed = entry.name.startsWith("*.") ? name.endsWith(entry.name.slice(1)) : name === entry.name;
  return isNamed && (entry.port === null || entry.port === port);
}
