import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { basename, join, relative } from "node:path";
import slugify from "@sindresorhus/slugify";
import type { Checkout } from "../core/task.ts";
import { parsePrd } from "./parse-prd.ts";
import { parseLogBranch } from "./plan-trim.ts";
import { type PrdCopy, rewriteFile } from "./prd-file.ts";
import { beside, logBeside, oldEntriesBeside, readNotes } from "./progress-log.ts";

/** Shell scripts for this loop keep the branch of the last run here. ralph keeps it up to date, and never makes it. */
export function lastBranchBeside(prdFile: string): string {
  return beside(prdFile, ".last-branch");
}

/** If the log beside the PRD belongs to another branch, archives it with its PRD. Returns the files written. */
export async function ensurePreviousRunArchived(
  file: string,
  { branch, saved }: { branch: string; saved: PrdCopy | null },
  checkout: Checkout,
  now: number,
): Promise<string[]> {
  const marker = lastBranchBeside(file);
  const previous = parseLogBranch(readNotes(logBeside(file))) ?? (readNotes(marker).trim() || saved?.prd.branchName);
  const isNew = previous && previous !== branch && existsSync(logBeside(file));
  const bytes =
    isNew && (saved?.prd.branchName === previous ? saved.bytes : await readFromGit(file, previous, checkout));
  const written = isNew ? archiveRun(file, { branch: previous, bytes: bytes || null }, now) : [];
  if (existsSync(marker) && readNotes(marker).trim() !== branch) rewriteFile(marker, `${branch}\n`);
  return written;
}

/** The new PRD has taken the old one's place, so it is looked for on its own branch, and then in this one's history. */
async function readFromGit(file: string, branch: string, { git, tree }: Checkout): Promise<Buffer | null> {
  if (!git) return null;
  const path = relative(tree, file);
  const history = await git(["log", "-5", "--format=%H", "--", `:(literal)${path}`], { accept: [128] });
  for (const commit of [`refs/heads/${branch}`, ...history.stdout.split("\n").filter(Boolean)]) {
    const { bytes } = await git(["cat-file", "blob", `${commit}:${path}`], { accept: [128] });
    try {
      if (parsePrd(bytes, file).branchName === branch) return bytes;
    } catch {
      // That commit has no PRD there.
    }
  }
  return null;
}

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
