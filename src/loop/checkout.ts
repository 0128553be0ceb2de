import { copyFileSync, mkdirSync, realpathSync, rmSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { type Git, GitError, gitRunner } from "../git/run-git.ts";
import { isWithin } from "../system/paths.ts";
import { type Environment, findProgram, pickVariables } from "../system/program.ts";
import { UserError } from "../system/user-error.ts";
import type { Checkout, TaskSource } from "./core/task.ts";
import { findTagState } from "./prd/current-tag.ts";

/** The repository that `folder` is in, or just the folder. */
export async function findCheckout(folder: string, env: Environment, signal: AbortSignal): Promise<Checkout> {
  const cwd = realpathSync(folder);
  const command = findProgram("git", env.PATH);
  if (!command) return { cwd, tree: cwd, git: null };
  try {
    const { stdout } = await personsGit(
      command,
      cwd,
      { ...env, LC_ALL: "C" },
      signal,
    )(["rev-parse", "--show-toplevel"]);
    const tree = stdout.replace(/\n$/, "");
    return { cwd, tree, git: personsGit(command, tree, env, signal) };
  } catch (error) {
    if (!(error instanceof GitError) || error.kind !== "failed") throw error;
    if (error.stderr.includes("not a git repository")) return { cwd, tree: cwd, git: null };
    throw new UserError(error.message, { hint: "Start the loop in a folder where `git status` works." });
  }
}

/** Returns the repository's git, or throws if there is no commit for `--worktree` to start from. */
export async function checkWorktreeBase({ git }: Checkout): Promise<Git> {
  const head = await git?.(["rev-parse", "--quiet", "--verify", "HEAD"], { accept: [1] });
  if (git && head?.exitCode === 0) return git;
  throw new UserError("--worktree needs a git repository with at least one commit.", {
    hint: "Commit something first, or leave out --worktree.",
  });
}

interface Worktree {
  cwd: string;
  source: TaskSource;
}

/** Adds a worktree on the new `branch` or on none, with the task's file and its current tag, committed or not. */
export async function addWorktree(
  from: Checkout,
  source: TaskSource,
  tree: string,
  branch: string | null,
): Promise<Worktree> {
  const git = await checkWorktreeBase(from);
  await git(["worktree", "add", "--quiet", ...(branch ? ["-b", branch] : ["--detach"]), tree, "HEAD"]);
  const moved = (path: string): string => join(realpathSync(tree), relative(from.tree, path));
  const cwd = moved(from.cwd);
  mkdirSync(cwd, { recursive: true });
  const file = source.kind === "file" ? realpathSync(source.path) : null;
  if (!file || !isWithin(file, from.tree)) return { cwd, source };
  mkdirSync(dirname(moved(file)), { recursive: true });
  for (const path of [file, findTagState(file)]) {
    if (!path || !isWithin(path, from.tree)) continue;
    rmSync(moved(path), { force: true });
    copyFileSync(path, moved(path));
  }
  return { cwd, source: { kind: "file", path: moved(file) } };
}

/** Undoes `addWorktree`, and loses whatever is uncommitted there. */
export async function removeWorktree(from: Checkout, tree: string, branch: string | null): Promise<void> {
  await from.git?.(["worktree", "remove", "--force", tree]);
  if (branch) await from.git?.(["branch", "--quiet", "-D", branch]);
}

function personsGit(command: string, cwd: string, env: Environment, signal: AbortSignal): Git {
  // Without optional locks, ralph's frequent `git status` never gets in the way of the person's own commands.
  const whole = { ...pickVariables(env), GIT_TERMINAL_PROMPT: "0", GIT_OPTIONAL_LOCKS: "0" };
  return gitRunner((args, extra) => ({ command, args, cwd, env: { ...whole, ...extra } }), signal);
}
