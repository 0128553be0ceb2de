import { existsSync } from "node:fs";
import { relative } from "node:path";
import type { Checkout } from "../core/task.ts";
import { archiveRun } from "./archive.ts";
import { parsePrd } from "./parse-prd.ts";
import { parseLogBranch } from "./plan-trim.ts";
import { type PrdCopy, rewriteFile } from "./prd-file.ts";
import { beside, logBeside, readNotes } from "./progress-log.ts";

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
