import { join } from "node:path";
import { isTransient } from "../git/remote.ts";
import { type Git, GitError, splitNul } from "../git/run-git.ts";
import { isOwnersBranch } from "../model/branch-names.ts";
import { UserError } from "../system/user-error.ts";
import { type FileChange, readStatus } from "./changes.ts";
import { mergeBase } from "./history.ts";
import type { Workspace } from "./record.ts";
import { fetchingGit } from "./repository.ts";
import { listDifferences, POINTER_MODE } from "./trees.ts";
import { ensureFolder, removeFolder, statInside } from "./untrusted-files.ts";

// A submodule's checkout must be at the commit that the index points to, or else empty. From any other,
// `git add -A` would move the pointer.

/** One that the branch itself made unfetchable stays empty, so that the agent can mend it. */
export async function checkOutSubmodules(workspace: Workspace, git: Git): Promise<void> {
  const { tree } = workspace;
  if (!statInside(tree, ".gitmodules")) return;
  const changed = await listChangedSubmodules(workspace);
  const fetching = submoduleFetcher(workspace, changed);
  if (!(await update(fetching))) return;
  for (const path of await listSubmodules(git)) {
    const error = await update(fetching, path);
    if (!error) continue;
    if (!changed.has(path) && !changed.has(".gitmodules")) throw cannotFetch(error);
    await empty(tree, path);
  }
}

/** The pointers that the branch has changed, and `.gitmodules` if it has changed that. */
async function listChangedSubmodules({ mirror, start, base }: Workspace): Promise<Set<string>> {
  const fork = (await mergeBase(mirror, start, base.sha)) ?? base.sha;
  const changed = (await listDifferences(mirror.git, fork, start)).map(({ to }) => to);
  return new Set(
    changed.filter(({ path, mode }) => path === ".gitmodules" || mode === POINTER_MODE).map(({ path }) => path),
  );
}

/** It is trusted only if the branch has changed no submodule. Otherwise the agent chose what is fetched, or from where. */
function submoduleFetcher(workspace: Workspace, changed: Set<string>): Git {
  return fetchingGit(workspace, changed.size === 0 && isOwnersBranch(workspace.base.name));
}

/** Call before merging `sha`. git would leave the checkout of a submodule that `sha` removed, or refuse to write over it. */
export async function removeDroppedSubmodules(
  { mirror, tree, start }: Workspace,
  git: Git,
  sha: string,
): Promise<void> {
  const fork = statInside(tree, ".gitmodules") && (await mergeBase(mirror, start, sha));
  if (!fork) return;
  for (const { from, to } of await listDifferences(git, fork, sha)) {
    if (from.mode === POINTER_MODE && to.mode !== POINTER_MODE) await empty(tree, from.path);
  }
}

/** Call after a merge, with what it changed. git moves the pointers, and leaves the checkouts behind. */
export async function followMerge(workspace: Workspace, git: Git, changes: FileChange[]): Promise<void> {
  const { tree } = workspace;
  const moved = changes.filter(({ nested, conflict, deleted }) => nested && !conflict && !deleted);
  if (moved.length === 0) return;
  // git cannot read a .gitmodules that is in conflict.
  if (!changes.some(({ path, conflict }) => conflict && path === ".gitmodules")) {
    await git(["submodule", "--quiet", "sync", "--recursive"], { accept: [1, 128] });
    // The branch's own `setup` has run here, and may have left commands in git's config.
    const fetching = fetchingGit(workspace, false);
    for (const { path } of moved) {
      const error = await update(fetching, path);
      if (error) throw cannotFetch(error);
    }
  }
  for (const { path, nested, unstaged, conflict } of (await readStatus(git)).changes) {
    if (nested && unstaged && !conflict && moved.some((it) => it.path === path)) await empty(tree, path);
  }
}

/** The paths of the pointers in the index. */
export async function listSubmodules(git: Git): Promise<string[]> {
  const entries = splitNul((await git(["ls-files", "--stage", "-z"])).stdout);
  const pointers = entries.filter((entry) => entry.startsWith(POINTER_MODE));
  return [...new Set(pointers.map((entry) => entry.slice(entry.indexOf("\t") + 1)))];
}

/** Checks out one submodule, or all. Returns the error if trying again would not help, and throws any other. */
async function update(git: Git, path?: string): Promise<GitError | null> {
  const only = path === undefined ? [] : ["--", `:(literal)${path}`];
  try {
    await git(["submodule", "--quiet", "update", "--init", "--recursive", "--force", ...only]);
    return null;
  } catch (error) {
    if (!(error instanceof GitError) || error.kind === "aborted") throw error;
    if (error.kind === "timeout" || isTransient(error.stderr)) throw cannotFetch(error);
    return error;
  }
}

async function empty(tree: string, path: string): Promise<void> {
  if (!statInside(tree, path)?.isDirectory()) return;
  await removeFolder(join(tree, path));
  ensureFolder(tree, path);
}

function cannotFetch(error: GitError): UserError {
  return new UserError(`A submodule cannot be fetched. ${error.message}`, {
    hint: "A workspace holds no credential, so a submodule must be public and have a full URL in .gitmodules. Set `update = none` there for one that the work does not need.",
    cause: error,
  });
}
