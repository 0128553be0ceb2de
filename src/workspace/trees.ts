import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { type Git, splitNul } from "../git/run-git.ts";
import { inTurn, type Mirror } from "./mirror.ts";

/** A file, a link or a submodule's pointer in a commit. */
export interface TreeEntry {
  path: string;
  mode: string;
  id: string;
}

/** The mode of a submodule's pointer. */
export const POINTER_MODE = "160000";

export async function listEntries(mirror: Mirror, sha: string): Promise<TreeEntry[]> {
  return splitNul((await mirror.git(["ls-tree", "-r", "-z", sha])).stdout).map((line) => {
    const [mode = "", , id = ""] = line.split(/\s/, 3);
    return { path: line.slice(line.indexOf("\t") + 1), mode, id };
  });
}

/** Each path in which two commits or trees differ, as each of them has it. */
export async function listDifferences(
  git: Git,
  from: string,
  to: string,
): Promise<{ from: TreeEntry; to: TreeEntry }[]> {
  const { stdout } = await git(["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to, "--"]);
  return [...stdout.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g)].map(
    ([, fromMode = "", toMode = "", fromId = "", toId = "", path = ""]) => ({
      from: { path, mode: fromMode, id: fromId },
      to: { path, mode: toMode, id: toId },
    }),
  );
}

/** Gives `use` a git whose index holds the files of `sha`. The mirror has no index of its own. */
export function withIndexOf<T>(mirror: Mirror, sha: string, use: (git: Git) => Promise<T>): Promise<T> {
  // Named as a lock file, so that one left by a kill is removed when the mirror is next opened.
  const file = join(mirror.dir, `index-${randomUUID()}.lock`);
  const git: Git = (args, options) => mirror.git(args, { ...options, env: { GIT_INDEX_FILE: file } });
  return inTurn(mirror, async () => {
    await git(["read-tree", sha]);
    return use(git);
  }).finally(() => rmSync(file, { force: true }));
}

/** Stores a file's content, and returns its id. */
export async function writeBlob(mirror: Mirror, input: string | Buffer): Promise<string> {
  return (await mirror.git(["hash-object", "-w", "--stdin"], { input })).stdout.trim();
}

/** The tree of `sha` with these entries put in. One with a mode of zeros, as `listDifferences` gives, is taken out. */
export function treeWith(mirror: Mirror, sha: string, entries: TreeEntry[]): Promise<string> {
  const input = entries.map(({ mode, id, path }) => `${mode} ${id}\t${path}\0`).join("");
  return withIndexOf(mirror, sha, async (git) => {
    await git(["update-index", "-z", "--index-info"], { input });
    return (await git(["write-tree"])).stdout.trim();
  });
}
