import { readFileSync, statSync } from "node:fs";
import { posix } from "node:path";
import { splitNul } from "../git/run-git.ts";
import { describeError, errorCode, UserError } from "../system/user-error.ts";
import type { Workspace } from "./record.ts";
import { requireRecord, updateRecord } from "./record.ts";
import { workspaceGit } from "./repository.ts";
import { replaceFile, statInside } from "./untrusted-files.ts";

/** Puts the owner's files (from a path in the checkout to its source) into the worktree, where git ignores them. */
export async function copyFiles(workspace: Workspace, copy: Record<string, string>): Promise<void> {
  const { dir, tree, repository } = workspace;
  const files = Object.entries(copy).map(([target, source]) => ({
    path: checkTarget(tree, target),
    ...readSource(source),
  }));
  if (files.length === 0) return;
  const copies = [...new Set([...requireRecord(dir).copies, ...files.map(({ path }) => path)])];
  updateRecord(dir, { copies });
  replaceFile(repository, "info/exclude", copies.map((path) => `/${path.replace(/[\\*?[ ]/g, "\\$&")}\n`).join(""));
  for (const { path, bytes, mode } of files) replaceFile(tree, path, bytes, mode);

  // An exclude rule does nothing for a file that the repository tracks.
  const git = workspaceGit(workspace, workspace.signal);
  const tracked = splitNul((await git(["ls-files", "-z", "--", ...copies.map((path) => `:(literal)${path}`)])).stdout);
  if (tracked.length > 0) await git(["update-index", "--skip-worktree", "--", ...tracked]);
}

function checkTarget(tree: string, target: string): string {
  const path = posix.normalize(target);
  const names = path.split("/");
  const refuse = (why: string): UserError =>
    new UserError(`The \`copy\` target ${JSON.stringify(target)} ${why}.`, {
      hint: "Name a file inside the checkout, such as .env.test.",
    });
  if (names.some((name) => ["", ".", "..", ".git"].includes(name.toLowerCase())) || /\p{Cc}/u.test(path)) {
    throw refuse("is not a file in the checkout");
  }
  if (statInside(tree, path)?.isDirectory()) throw refuse("is a folder in the repository");
  for (let folder = posix.dirname(path); folder !== "."; folder = posix.dirname(folder)) {
    if (statInside(tree, folder)?.isDirectory() === false) throw refuse(`lies behind ${folder}, a link or a file`);
  }
  return path;
}

function readSource(source: string): { bytes: Buffer; mode: number } {
  try {
    const stats = statSync(source);
    if (!stats.isFile()) throw new Error("it is not a file");
    return { bytes: readFileSync(source), mode: (stats.mode & 0o100) | 0o600 };
  } catch (error) {
    const cause = errorCode(error) === "ENOENT" ? "does not exist" : `cannot be read (${describeError(error)})`;
    throw new UserError(`The \`copy\` file ${source} ${cause}.`, {
      hint: "Create the file, or correct `copy` in the config.",
      cause: error,
    });
  }
}
