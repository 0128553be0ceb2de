import { existsSync, readFileSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { isWithin } from "../../sandbox/mounts.ts";
import type { Checkout } from "../core/task.ts";
import { rewriteFile } from "./prd-file.ts";
import { logBeside } from "./progress-log.ts";
import { findOwnPrompt } from "./prompts.ts";

/** A new worktree has only the PRD and what is committed. This adds the person's prompt as it is now, and their log. */
export function bringCompanions(prdFile: string, { cwd, tree }: Checkout, startedIn: string): void {
  const original = resolve(realpathSync(startedIn), relative(cwd, prdFile));
  if (original === prdFile || !isWithin(prdFile, tree)) return;
  const prompt = findOwnPrompt(original);
  if (prompt) ensureCopy(prompt, join(dirname(prdFile), basename(prompt)));
  // A log that is there already may be further on, if the PRD's branch has been worked on before.
  if (existsSync(logBeside(original)) && !existsSync(logBeside(prdFile)))
    ensureCopy(logBeside(original), logBeside(prdFile));
}

function ensureCopy(from: string, to: string): void {
  const bytes = readFileSync(from);
  if (!existsSync(to) || !bytes.equals(readFileSync(to))) rewriteFile(to, bytes);
}
