import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { BlockList, isIP } from "node:net";
import { type Host, isCovered, isLocal, renderHost } from "../../config/hosts.ts";

/** What one command may reach. */
export interface Access {
  /** Allowed at any address, since the owner or ralph named them. */
  listed: Host[];
  /** Allowed at a public address only. "any" is for `setup` on the base. */
  learned: Host[] | "any";
}

/** `addresses` are the ones that were checked. They are null for a listed host, and for a name that did not resolve. */
export type Verdict = { kind: "allowed"; addresses: LookupAddress[] | null } | { kind: "refused"; why: string };

const PRIVATE = new BlockList();
for (const range of [
  ...["0.0.0.0/8", "127.0.0.0/8", "::/127"],
  ...["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7"],
  ...["169.254.0.0/16", "fe80::/10"],
]) {
  const [network = "", bits] = range.split("/");
  PRIVATE.addSubnet(network, Number(bits), familyOf(network));
}

/** A name that is not allowed is never looked up, since a DNS query could leak data in the name. */
export async function checkAccess(access: Access, host: Host): Promise<Verdict> {
  if (isCovered(host, access.listed)) return { kind: "allowed", addresses: null };
  const entry = entryFor(host);
  if (access.learned !== "any" && !isCovered(host, access.learned))
    return { kind: "refused", why: `${entry} is not in sandbox.hosts` };
  const addresses = await lookup(host.name, { all: true }).catch(() => null);
  if (addresses?.some(({ address }) => PRIVATE.check(address, familyOf(address))))
    return { kind: "refused", why: `${entry} has a private address and is not in sandbox.hosts` };
  return { kind: "allowed", addresses };
}

/** The entry of `sandbox.hosts` that would allow it. An address is allowed one port at a time. */
export function entryFor(host: Host): string {
  return isIP(host.name) || isLocal(host) ? renderHost(host) : host.name;
}

function familyOf(address: string): "ipv4" | "ipv6" {
  return isIP(address) === 6 ? "ipv6" : "ipv4";
}
