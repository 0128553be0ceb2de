import { type Git, splitNul } from "../git/run-git.ts";
import type { Workspace } from "./record.ts";
import { backdateFile, readRegularFile, replaceFile } from "./untrusted-files.ts";

// Some files look changed as soon as git has written them: one committed with CRLF under a `text` rule, with an
// expanded `$Id$`, or before its filter existed. git refuses to merge over them, and `git add -A` commits them.

const NO_CONVERSION = "-text !eol -ident !filter !working-tree-encoding";
const ATTRIBUTES = "info/attributes";
const LONGEST_ATTRIBUTES_BYTES = 16 * 1024 * 1024;

/**
 * Makes such files look unchanged, while a real edit still shows. Call it only when git wrote all that is in the worktree.
 * `written` are the paths that git wrote just now, which it would otherwise take to be unchanged without reading them.
 */
export async function clearFalseChanges(workspace: Workspace, git: Git, written: string[] = []): Promise<void> {
  for (const path of written) backdateFile(workspace.tree, path);
  const converted = await listModified(git);
  if (converted.length === 0) return;
  const rules = converted.map((path) => `${quotedPattern(path)} ${NO_CONVERSION}\n`).join("");
  const earlier = readRegularFile(workspace.repository, ATTRIBUTES, LONGEST_ATTRIBUTES_BYTES) ?? "";
  replaceFile(workspace.repository, ATTRIBUTES, `${earlier}\n${rules}`);
  await git(["checkout-index", "--force", "--index", "-z", "--stdin"], { input: `${converted.join("\0")}\0` });
  // What still differs cannot be on this disk as it is in the commit, such as one of two names that differ only in case.
  const impossible = await listModified(git);
  if (impossible.length > 0)
    await git(["update-index", "--assume-unchanged", "-z", "--stdin"], { input: `${impossible.join("\0")}\0` });
}

/** The files that differ from the index, apart from those in conflict. */
async function listModified(git: Git): Promise<string[]> {
  const refresh = ["update-index", "--unmerged", "--ignore-submodules", "--refresh"];
  if ((await git(refresh, { accept: [1] })).exitCode === 0) return [];
  const { stdout } = await git(["diff-files", "-0", "--name-only", "-z", "--diff-filter=M", "--ignore-submodules"]);
  // Node cannot hand a name that is not UTF-8 back to git.
  return splitNul(stdout).filter((path) => !path.includes("\ufffd"));
}

/** A pattern for just this path, in C's quotes. */
function quotedPattern(path: string): string {
  const pattern = `/${path.replace(/[\\*?[]/g, "\\$&")}`;
  return `"${pattern.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("\r", "\\r")}"`;
}
