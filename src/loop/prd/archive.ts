import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import slugify from "@sindresorhus/slugify";
import { beside, logBeside, oldEntriesBeside } from "./progress-log.ts";

/** Moves the log, and writes the PRD if it is known, to a new `archive/DATE-BRANCH/`. Returns the files written. */
export function archiveRun(
  prdFile: string,
  run: { branch: string | null; bytes: Buffer | null },
  now: number,
): string[] {
  const date = new Date(now).toLocaleDateString("sv");
  const name = `${date}-${slugify((run.branch ?? "").replace(/^ralph\//, ""), { decamelize: false }).slice(0, 80) || "prd"}`;
  let folder = beside(prdFile, "archive", name);
  for (let serial = 2; existsSync(folder); serial++) folder = beside(prdFile, "archive", `${name}-${serial}`);
  const logs = [
    { from: oldEntriesBeside(prdFile), to: join(folder, "progress-older.txt") },
    { from: logBeside(prdFile), to: join(folder, "progress.txt") },
  ].filter(({ from }) => existsSync(from));
  if (!run.bytes && logs.length === 0) return [];
  mkdirSync(folder, { recursive: true });
  const copy = join(folder, basename(prdFile));
  if (run.bytes) writeFileSync(copy, run.bytes);
  for (const { from, to } of logs) renameSync(from, to);
  return [...(run.bytes ? [copy] : []), ...logs.map(({ to }) => to)];
}
