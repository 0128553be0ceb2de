import { appendFileSync, existsSync, lstatSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { UserError } from "../../system/user-error.ts";
import { decodeText, encodeLike, warnOfBadBytes } from "../../text/encoding.ts";
import { LARGEST_LOG, planTrim, renderNewLog, withPatterns } from "./plan-trim.ts";
import { rewriteFile } from "./prd-file.ts";

const OLD_ENTRIES = "archive/progress.txt";

/** A path in the PRD's folder. ralph is outside the agent's sandbox, so it follows no link that could lead out of it. */
export function beside(prdFile: string, ...names: string[]): string {
  return names.reduce((folder, name) => {
    const path = join(folder, name);
    if (!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return path;
    throw new UserError(`${path} is a symbolic link, and ralph would write through it.`, {
      hint: "Put a copy of what it points to in its place.",
    });
  }, dirname(prdFile));
}

export function logBeside(prdFile: string): string {
  return beside(prdFile, "progress.txt");
}

export function oldEntriesBeside(prdFile: string): string {
  return beside(prdFile, ...OLD_ENTRIES.split("/"));
}

/** Empty if the file is missing. */
export function readNotes(file: string): string {
  return existsSync(file) ? decodeText(readFileSync(file)) : "";
}

/** Leaves a log that has a patterns section and fits a context. Returns warnings. */
export function ensureLog(prdFile: string, branch: string | null): string[] {
  const file = logBeside(prdFile);
  const written = readNotes(file);
  const whole = written.trim() ? withPatterns(written) : renderNewLog(branch);
  const trim = planTrim(whole, OLD_ENTRIES);
  // Writing it back would lose those characters for good.
  const [lossy] = trim || whole !== written ? warnOfBadBytes(file, written) : [];
  if (lossy) return [`${lossy} Until then, ralph does not tidy it.`];
  // The archive comes first: a crash in between loses nothing, and the repeat adds nothing.
  if (trim) ensureAppended(oldEntriesBeside(prdFile), trim.archived);
  const log = trim?.log ?? whole;
  if (log !== written) rewriteFile(file, log);
  return log.length > LARGEST_LOG
    ? [`${file} is over ${LARGEST_LOG / 1000} KB even without old entries. Shorten its patterns and learnings.`]
    : [];
}

export function appendEntry(prdFile: string, entry: string): void {
  appendText(logBeside(prdFile), `\n${entry}\n---\n`);
}

function ensureAppended(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true });
  if (!readNotes(file).endsWith(text)) appendText(file, text);
}

function appendText(file: string, text: string): void {
  appendFileSync(file, existsSync(file) ? encodeLike(readFileSync(file), text) : text);
}
