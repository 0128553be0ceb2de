// The hosts that a repo's `setup` has reached on the base, one on each line of a file.
// Lines are only ever added, so a run and `ralph doctor` can both write without a lock.

import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { type Host, parseHost, renderHost } from "../../config/hosts.ts";

export function readLearnedHosts(file: string): Host[] {
  const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n") : [];
  return [...new Set(lines)].flatMap((line) => parseHost(line.trim()) ?? []);
}

/** Makes the file even if there is nothing to add. That it exists shows that the base has been tried. */
export function saveLearnedHosts(file: string, names: readonly string[]): void {
  const known = readLearnedHosts(file).map(({ name }) => name);
  const lines = names.filter((name) => !known.includes(name)).map((name) => `${renderHost({ name, port: null })}\n`);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  appendFileSync(file, lines.join(""), { mode: 0o600 });
}
