import { existsSync } from "node:fs";
import { join } from "node:path";
import { configVariables, identityVariables, OBJECT_FORMAT, QUIET_SETTINGS } from "../git/environment.ts";
import type { Identity } from "../git/installation.ts";
import { type Git, gitRunner } from "../git/run-git.ts";
import { confine } from "../sandbox/confine.ts";
import { gitInSteps } from "../sandbox/git-in-steps.ts";
import type { SandboxPolicy } from "../sandbox/policy.ts";
import type { Program } from "../system/program.ts";
import type { Workspace, WorkspaceOptions, WorkspaceRecord } from "./record.ts";
import { ensureFolder, readRegularFile, removeLockFiles, replaceFile, statInside } from "./untrusted-files.ts";

/** The folder in a workspace that holds the worktree. */
export const TREE = "tree";

/** Where the private repository keeps the worktree's HEAD and index. git names it after the worktree's folder. */
export const REGISTRATION = `worktrees/${TREE}`;

/** Where the private repository keeps the ignore rules that ralph adds. */
export const EXCLUDE = "info/exclude";

/** The folder in a workspace that takes its writes to the package caches. */
export const CACHE_LAYER = "caches";

const LONGEST_CONFIG_BYTES = 1024 * 1024;
const SETTINGS = configVariables({
  ...QUIET_SETTINGS,
  "checkout.workers": "0",
  "core.useReplaceRefs": "false",
  "rerere.enabled": "false",
});

/** What all that runs in a workspace gets: setup, the agent, verify, and ralph's own git commands. */
export function workspacePolicy({ id, dir, policy, tree, repository, gitConfig, mirror }: Workspace): SandboxPolicy {
  return {
    ...policy,
    id,
    cacheLayer: join(dir, CACHE_LAYER),
    env: {
      ...policy.env,
      ...pnpmVariables(policy, tree),
      GIT_CONFIG_SYSTEM: gitConfig,
      GIT_TERMINAL_PROMPT: "0",
      GIT_EDITOR: "true",
      // Files in LFS stay pointers, even if setup installs git-lfs: a workspace has no remote to get them from.
      GIT_LFS_SKIP_SMUDGE: "1",
      MISE_TRUSTED_CONFIG_PATHS: tree,
    },
    read: [...policy.read, join(mirror.dir, "objects"), gitConfig],
    write: [repository, ...policy.write],
  };
}

/** The program for a git command of ralph's own. Such a command leaves nothing running, so it needs no step of its own. */
export function confineGit(workspace: Workspace, args: string[], env: Record<string, string> = {}): Program {
  return confine(workspacePolicy(workspace), { command: "git", args, cwd: workspace.tree, env });
}

/** ralph's own git in the worktree: confined, with no hooks, and deaf to whatever `.git` there now points at. */
export function workspaceGit(workspace: Workspace, signal?: AbortSignal): Git {
  return confinedGit(workspace, worktreeFolders(workspace), signal);
}

/** `workspaceGit` with the network, for a command that fetches. If it `isTrusted`, it may reach any public host. */
export function fetchingGit(workspace: Workspace, isTrusted: boolean): Git {
  const env = gitVariables(workspace, worktreeFolders(workspace));
  return gitInSteps(
    workspacePolicy(workspace),
    { isTrusted, needsCaches: false },
    { command: "git", cwd: workspace.tree, env },
    workspace.signal,
  );
}

/** `workspaceGit` in the submodule at `path`. */
export function submoduleGit(workspace: Workspace, path: string): Git {
  const folder = join(workspace.tree, path);
  const git = confinedGit(workspace, { GIT_DIR: join(folder, ".git"), GIT_WORK_TREE: folder });
  return (args, options) => git(["-C", folder, ...args], options);
}

/** A confined git for a bare repository at `dir`, outside any workspace. */
export function scratchGit({ dir, policy, signal }: WorkspaceOptions): Git {
  const settings = configVariables({ ...QUIET_SETTINGS, "url.https://github.com/.insteadOf": "git@github.com:" });
  const own = { LC_ALL: "C", ...settings, GIT_DIR: dir, GIT_CONFIG_NOSYSTEM: "1", GIT_TERMINAL_PROMPT: "0" };
  return gitInSteps(policy, { needsCaches: false }, { command: "git", cwd: dir, env: own }, signal);
}

/** Makes the private repository, which borrows the mirror's objects and knows no remote, and checks out the start. */
export async function checkOut(workspace: Workspace): Promise<void> {
  const git = confinedGit(workspace, { GIT_DIR: workspace.repository }, workspace.signal);
  await initialise(workspace, git);
  const [tags] = await Promise.all([
    workspace.mirror.git(["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags/"]),
    git(["worktree", "add", "--quiet", workspace.tree, workspace.branch]),
  ]);
  // One file holds them all. It comes last, since a tag with the branch's name would confuse the checkout.
  if (tags.bytes.length > 0) replaceFile(workspace.repository, "packed-refs", tags.bytes);
}

export function readRepositoryConfig({ repository }: Workspace): string | null {
  return readRegularFile(repository, "config", LONGEST_CONFIG_BYTES)?.toString() ?? null;
}

/** Undoes what a kill or the agent did to the repository's plumbing. Nothing may be running in the workspace. */
export async function repairRepository(workspace: Workspace, record: WorkspaceRecord): Promise<void> {
  const { dir, repository, tree, branch } = workspace;
  const has = (path: string): boolean => Boolean(statInside(repository, path)?.size);
  ensureFolder(dir, "repo.git");
  removeLockFiles(repository, "objects");
  if (record.ready?.config) replaceFile(repository, "config", record.ready.config);
  const bare = confinedGit(workspace, { GIT_DIR: repository });
  if (!["HEAD", "objects", "refs"].every((path) => statInside(repository, path))) await initialise(workspace, bare);
  borrowObjects(workspace);
  replaceFile(repository, `${REGISTRATION}/commondir`, "../..\n");
  replaceFile(repository, `${REGISTRATION}/gitdir`, `${join(tree, ".git")}\n`);
  if (!statInside(tree, ".git")) replaceFile(tree, ".git", `gitdir: ${join(repository, REGISTRATION)}\n`);
  if (!has(`${REGISTRATION}/HEAD`)) replaceFile(repository, `${REGISTRATION}/HEAD`, `ref: refs/heads/${branch}\n`);
  // With no index, every file would look deleted and new at once.
  if (!has(`${REGISTRATION}/index`)) await workspaceGit(workspace)(["read-tree", "HEAD"], { accept: [128] });
}

/** Stands in for the system's git config, so that a repo's own tests can still set their identity over it. */
export function renderGitConfig({ name, email }: Identity): string {
  const quoted = (value: string): string => `"${value.replace(/\p{Cc}/gu, " ").replace(/["\\]/g, "\\$&")}"`;
  return [
    `[user]\nname = ${quoted(name)}\nemail = ${quoted(email)}`,
    "[credential]\nhelper =",
    "[gc]\nauto = 0",
    "[maintenance]\nauto = false",
    '[url "https://github.com/"]\ninsteadOf = git@github.com:',
    // Without a sandbox, git would find a password in ~/.netrc.
    '[url "ralph-does-the-pushing://"]\npushInsteadOf = https://\npushInsteadOf = git@github.com:\n',
  ].join("\n");
}

function worktreeFolders({ repository, tree }: Workspace): Record<string, string> {
  return { GIT_DIR: join(repository, REGISTRATION), GIT_WORK_TREE: tree };
}

function gitVariables({ identity }: Workspace, folders: Record<string, string>): Record<string, string> {
  return { LC_ALL: "C", ...SETTINGS, ...identityVariables(identity), ...folders };
}

function confinedGit(workspace: Workspace, folders: Record<string, string>, signal?: AbortSignal): Git {
  const own = gitVariables(workspace, folders);
  return gitRunner((args, env) => confineGit(workspace, args, { ...own, ...env }), signal);
}

async function initialise(workspace: Workspace, git: Git): Promise<void> {
  const { base, branch, start } = workspace;
  const init = ["init", "--quiet", "--bare", "--template=", OBJECT_FORMAT, `--initial-branch=${base.name}`];
  await git(init, { env: { GIT_DEFAULT_REF_FORMAT: "files" } });
  borrowObjects(workspace);
  const refs = {
    [`refs/heads/${base.name}`]: base.sha,
    [`refs/remotes/origin/${base.name}`]: base.sha,
    [`refs/heads/${branch}`]: start,
  };
  // A loose ref is a file. One that survived a crash holds the agent's commits.
  for (const [ref, sha] of Object.entries(refs)) {
    if (!statInside(workspace.repository, ref)) replaceFile(workspace.repository, ref, `${sha}\n`);
  }
}

function borrowObjects({ repository, mirror }: Workspace): void {
  replaceFile(repository, "objects/info/alternates", `${join(mirror.dir, "objects")}\n`);
}

/**
 * pnpm wants its store on the checkout's own mount, and unless told otherwise puts it inside the checkout.
 * Older versions read only npm's spelling, which npm itself warns about, so other checkouts do not get it.
 */
function pnpmVariables({ mode, cacheDir, home }: SandboxPolicy, tree: string): Record<string, string> {
  const store = join(mode === "off" ? join(cacheDir, "xdg") : join(home, ".cache"), "pnpm-store");
  const usesPnpm = ["pnpm-lock.yaml", "pnpm-workspace.yaml"].some((name) => existsSync(join(tree, name)));
  return { pnpm_config_store_dir: store, ...(usesPnpm && { npm_config_store_dir: store }) };
}
