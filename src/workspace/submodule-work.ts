import { join, posix } from "node:path";
import { type Git, GitError } from "../git/run-git.ts";
import type { LeftFile } from "../model/branch.ts";
import { readStatus, snapshotOf } from "./changes.ts";
import { fetchCommits } from "./fetch-commits.ts";
import type { SubmoduleStates, Workspace } from "./record.ts";
import { submoduleGit, workspaceGit } from "./repository.ts";
import { commitChanges, sortChanges } from "./salvage.ts";
import { listSubmodules } from "./submodules.ts";
import { statInside } from "./untrusted-files.ts";

/** How each submodule stands now, so that what setup did in one is not later taken for the agent's work. */
export async function readSubmoduleStates(workspace: Workspace): Promise<SubmoduleStates> {
  const states: SubmoduleStates = {};
  if (!statInside(workspace.tree, ".gitmodules")) return states;
  for (const path of await listCheckouts(workspace, workspaceGit(workspace, workspace.signal))) {
    const { head, changes } = await readStatus(submoduleGit(workspace, path));
    states[path] = { head, dirty: snapshotOf(join(workspace.tree, path), changes) };
  }
  return states;
}

/** ralph cannot push to a submodule, so the agent's work inside one is kept in the mirror, and named. */
export async function saveSubmoduleWork(
  workspace: Workspace,
  before: SubmoduleStates,
  message: string,
): Promise<LeftFile[]> {
  const left: LeftFile[] = [];
  for (const path of await listCheckouts(workspace, workspaceGit(workspace))) {
    try {
      left.push(...(await saveOne(workspace, path, before[path], message)));
    } catch (error) {
      // A submodule that the agent wrecked must not cost the rest of the work.
      if (!(error instanceof GitError)) throw error;
      left.push({ path, reason: `it is a submodule, and any work inside it could not be kept: ${error.message}` });
    }
  }
  return left;
}

async function saveOne(
  workspace: Workspace,
  path: string,
  before: SubmoduleStates[string] | undefined,
  message: string,
): Promise<LeftFile[]> {
  const [git, tree] = [submoduleGit(workspace, path), join(workspace.tree, path)];
  const { head, changes } = await readStatus(git);
  const own = changes.filter(({ nested }) => !nested);
  const { safe, left } = await sortChanges(git, own, { tree, before: before?.dirty ?? {}, changedAgain: "commit" });
  await commitChanges(git, { head, changes: safe, message });
  const tips = await listLocalTips(git, before?.head);
  const refs = tips.map((sha) => `refs/set-aside/${sha}`);
  if (tips.length > 0) {
    const refspecs = tips.map((sha, index) => `+${sha}:${refs[index]}`);
    await fetchCommits(workspace, refspecs, tree);
  }
  return [
    ...refs.map((ref) => ({ path, reason: `ralph cannot push work inside a submodule. It is kept as ${ref}` })),
    ...left.map((file) => ({ ...file, path: posix.join(path, file.path) })),
  ];
}

/** The newest commits, on HEAD or on a branch, that are neither the remote's nor the one that was checked out. */
async function listLocalTips(git: Git, start?: string | null): Promise<string[]> {
  const known = ["--not", "--remotes", ...(start ? [start] : [])];
  const { stdout } = await git(["rev-list", "--children", "--ignore-missing", "HEAD", "--branches", ...known, "--"]);
  return stdout.split("\n").filter((line) => /^\w+$/.test(line));
}

/** The submodules that are checked out, those inside others included. */
async function listCheckouts(workspace: Workspace, git: Git, folder = ""): Promise<string[]> {
  const found: string[] = [];
  for (const name of await listSubmodules(git)) {
    const path = posix.join(folder, name);
    if (!statInside(workspace.tree, `${path}/.git`)) continue;
    const inside = await listCheckouts(workspace, submoduleGit(workspace, path), path).catch((error: unknown) => {
      if (error instanceof GitError) return [];
      throw error;
    });
    found.push(path, ...inside);
  }
  return found;
}
