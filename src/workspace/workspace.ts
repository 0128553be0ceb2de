import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, posix, resolve } from "node:path";
import { causeIn, GitError, splitNul } from "../git/run-git.ts";
import { killOrphans } from "../sandbox/sandbox.ts";
import { explainingUnreadable } from "../system/files.ts";
import { UserError } from "../system/user-error.ts";
import { readStatus, snapshotOf } from "./changes.ts";
import { clearFalseChanges } from "./false-changes.ts";
import type { StartingPoint, Workspace, WorkspaceOptions, WorkspaceRecord } from "./record.ts";
import { readRecord, removeRecord, requireRecord, updateRecord, writeRecord } from "./record.ts";
import {
  checkOut,
  EXCLUDE,
  REGISTRATION,
  readRepositoryConfig,
  renderGitConfig,
  repairRepository,
  TREE,
  workspaceGit,
  workspacePolicy,
} from "./repository.ts";
import { readSubmoduleStates } from "./submodule-work.ts";
import { checkOutSubmodules, followMerge, removeDroppedSubmodules } from "./submodules.ts";
import { backdateFiles, ensureFolder, removeFolder, replaceFile, statInside } from "./untrusted-files.ts";

/** Replaces whatever is at `dir`. If that may be unsaved work, try `reopenWorkspace` first. */
export async function createWorkspace(options: WorkspaceOptions & StartingPoint): Promise<Workspace> {
  const { branch, start, base } = options;
  const origin = { id: randomUUID(), branch, start, base };
  const workspace = layOut(options, origin);
  await removeWorkspace(workspace.dir);
  for (const folder of [workspace.tree, workspace.repository]) mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(workspace.gitConfig, renderGitConfig(workspace.identity));
  await checkOut(workspace);
  const git = workspaceGit(workspace, workspace.signal);
  // git distrusts files from the same second as the index, so it would read the whole checkout at each `status`.
  // `git add` would even store it again, because it cannot touch the mirror's read-only objects.
  backdateFiles(workspace.tree, statSync(workspace.tree).mtimeMs / 1000 - 2);
  await clearFalseChanges(workspace, git);
  await checkOutSubmodules(workspace, git);
  const untouched = { copies: [], ready: null, treeLost: false, salvaged: [], unfinishedMerge: false };
  writeRecord(workspace.dir, { ...origin, ...untouched });
  return workspace;
}

/** Starts merging `sha` and leaves the merge in progress for the agent. Returns the files in conflict. */
export async function beginMerge(
  workspace: Workspace,
  { sha, message }: { sha: string; message: string },
): Promise<string[]> {
  const git = workspaceGit(workspace, workspace.signal);
  // git refuses to merge over what setup did to tracked files, such as a rewritten lock file.
  await git(["reset", "--quiet", "--hard"]);
  await clearFalseChanges(workspace, git);
  await removeDroppedSubmodules(workspace, git, sha);
  const args = ["merge", "--quiet", "--no-ff", "--no-commit", `--message=${message}`, "--end-of-options", sha];
  const { exitCode, stderr } = await git(args, { accept: [1] });
  if (exitCode !== 0 && !statInside(workspace.repository, `${REGISTRATION}/MERGE_HEAD`)) {
    throw new GitError(`git merge failed: ${causeIn(stderr)}`);
  }
  const { changes } = await readStatus(git);
  const merged = changes.filter(({ conflict }) => !conflict).map(({ path }) => path);
  await clearFalseChanges(workspace, git, merged);
  await followMerge(workspace, git, changes);
  return changes.filter(({ conflict }) => conflict).map(({ path }) => path);
}

/** Call after setup and just before the agent starts. What changes from now on is the agent's work. */
export async function markReady(workspace: Workspace): Promise<void> {
  const git = workspaceGit(workspace, workspace.signal);
  const [{ changes }, submodules] = await Promise.all([readStatus(git), readSubmoduleStates(workspace)]);
  // What is staged or in conflict comes from `beginMerge`, and must be looked at again when the work is saved.
  const fromSetup = changes.filter(({ unstaged, conflict }) => unstaged && !conflict);
  const dirty = snapshotOf(workspace.tree, fromSetup);
  updateRecord(workspace.dir, { ready: { dirty, submodules, config: readRepositoryConfig(workspace) } });
}

/** The workspace that a crash left at `dir`, fit for `saveWork`. Null if no agent can have worked there. */
export async function reopenWorkspace(options: WorkspaceOptions): Promise<Workspace | null> {
  const record = readRecord(options.dir);
  if (!record) return null;
  const workspace = layOut(options, record);
  killOrphans(workspacePolicy(workspace));
  if (!record.ready) return null;
  if (!statInside(workspace.dir, TREE)?.isDirectory()) {
    updateRecord(workspace.dir, { treeLost: true });
    ensureFolder(workspace.dir, TREE);
  }
  writeFileSync(workspace.gitConfig, renderGitConfig(workspace.identity));
  await repairRepository(workspace, record);
  return workspace;
}

export async function removeWorkspace(dir: string): Promise<void> {
  // The record goes first. After a kill halfway, the missing files would otherwise be saved as deletions.
  removeRecord(dir);
  await removeFolder(dir);
}

function layOut(options: WorkspaceOptions, origin: Pick<WorkspaceRecord, "id" | keyof StartingPoint>): Workspace {
  const { mirror, policy, identity, signal } = options;
  const { id, branch, start, base } = origin;
  const dir = resolve(options.dir);
  const paths = { dir, tree: join(dir, TREE), repository: join(dir, "repo.git"), gitConfig: join(dir, "gitconfig") };
  return { id, branch, start, base, mirror, policy, identity, signal, ...paths };
}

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
  replaceFile(repository, EXCLUDE, copies.map((path) => `${ignorePattern(path)}\n`).join(""));
  for (const { path, bytes, mode } of files) replaceFile(tree, path, bytes, mode);

  // An exclude rule does nothing for a file that the repository tracks.
  const git = workspaceGit(workspace, workspace.signal);
  const tracked = splitNul((await git(["ls-files", "-z", "--", ...copies.map((path) => `:(literal)${path}`)])).stdout);
  if (tracked.length > 0) await git(["update-index", "--skip-worktree", "--", ...tracked]);
}

/** The pattern with which git ignores exactly this path. */
export function ignorePattern(path: string): string {
  return `/${path.replace(/[\\*?[ ]/g, "\\$&")}`;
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
  const read = (): { bytes: Buffer; mode: number } => {
    const stats = statSync(source);
    if (!stats.isFile()) throw new Error("it is not a file");
    return { bytes: readFileSync(source), mode: (stats.mode & 0o100) | 0o600 };
  };
  return explainingUnreadable(`The \`copy\` file ${source}`, read, "Create the file, or correct `copy` in the config.");
}
