// The hosts that a repo's `setup` has reached on the base, one on each line of a file.
// Lines are only ever added, so a run and `ralph doctor` can both write without a lock.

import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { type Host, parseHost, renderHost } from "../../config/hosts.ts";

export function readLearnedHosts(file: string): Host[] {
  const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n") : [];
  return [...new Set(lines)].flatMap((line) => parseHost(line.trim()) ?? []);
}

/** Each of `entries` is written as in `sandbox.hosts`. */
export function saveLearnedHosts(file: string, entries: readonly string[]): void {
  const known = readLearnedHosts(file).map(renderHost);
  const lines = entries.filter((entry) => !known.includes(entry)).map((entry) => `${entry}\n`);
  if (lines.length === 0) return;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  appendFileSync(file, lines.join(""), { mode: 0o600 });
}
