import { join } from "node:path";
import type { ProcessContext } from "../config/context.ts";
import { type Identity, readIdentity } from "../git/installation.ts";
import type { Remote } from "../git/remote.ts";
import type { GitHub } from "../github/client.ts";
import type { RepoRef } from "../model/snapshot.ts";
import { type SandboxPolicy, sandboxPolicy } from "../sandbox/policy.ts";
import { pickVariables } from "../system/program.ts";
import type { Secrets } from "../system/secrets.ts";
import { UserError } from "../system/user-error.ts";
import { inlineCode } from "../text/escape.ts";
import { gistOf } from "../text/plain-text.ts";
import { parseSecretValues } from "./file-contents.ts";
import { type Mirror, openMirror } from "./mirror.ts";
import { copySecrets } from "./outgoing.ts";
import type { StartingPoint, Workspace } from "./record.ts";
import { type CommandResult, runCommand } from "./run-command.ts";
import { copyFiles, createWorkspace, removeWorkspace } from "./workspace.ts";

/** One repo, with its mirror, its sandbox and all else that work on it uses on this machine. */
export interface RepoRuntime extends RepoRef {
  github: GitHub;
  mirror: Mirror;
  policy: SandboxPolicy;
  identity: Identity;
  /** The folders for this repo's workspaces and logs. */
  workspaces: string;
  logs: string;
  setupVariables: Record<string, string>;
  secrets: Secrets;
  signal: AbortSignal;
}

/** A repo's folders are named after its id, which a rename does not change. */
export function folderName(repoId: string): string {
  return encodeURIComponent(repoId);
}

export async function openRepo(
  { config, paths, env, secrets, signal }: ProcessContext,
  repo: RepoRef,
  github: GitHub,
): Promise<RepoRuntime> {
  const { viewer, config: own } = repo;
  const folder = folderName(repo.id);
  const remote: Remote =
    config.github.git_protocol === "ssh"
      ? { url: repo.sshUrl, auth: { kind: "ssh" } }
      : { url: `${repo.url}.git`, auth: { kind: "token", token: github.token() } };
  const setupVariables = pickVariables(env, own.setup_env);
  const assignments = Object.entries(setupVariables).map(([name, value]) => `${name}="${value}"\n`);
  secrets.add(
    ...copySecrets([...Object.values(own.copy), ...own.setup_read], own.not_secret),
    ...parseSecretValues(assignments.join(""), own.not_secret),
  );
  const hide = [config.file, config.github.token_file, ...config.repos.map((it) => it.token_file)].filter(
    (file) => file !== null,
  );
  return {
    ...repo,
    github,
    mirror: await openMirror({ dir: join(paths.mirrors, `${folder}.git`), remote, env, signal }),
    policy: sandboxPolicy({ config: own.sandbox, env, paths, cacheDir: join(paths.packageCaches, folder), hide }),
    identity: (await readIdentity(env)) ?? { name: viewer.login, email: `${viewer.login}@users.noreply.github.com` },
    workspaces: join(paths.workspaces, folder),
    logs: join(paths.logs, folder),
    setupVariables,
    secrets,
    signal,
  };
}

export interface Checkout extends StartingPoint {
  /** Names the workspace's folder and its log. */
  name: string;
}

export interface Failure extends CommandResult {
  command: string;
  /** The names under `setup_env` that ralph's environment lacks, which may be why setup failed. */
  unset?: string[];
}

/** A fresh workspace, with the repo's `copy` and `setup` done. `failure` is set if setup did not pass. */
export async function prepareWorkspace(
  repo: RepoRuntime,
  checkout: Checkout,
): Promise<{ workspace: Workspace; failure: Failure | null }> {
  const { config } = repo;
  const workspace = await createWorkspace({ ...repo, ...checkout, dir: join(repo.workspaces, checkout.name) });
  await copyFiles(workspace, config.copy);
  const extras = { env: repo.setupVariables, read: config.setup_read };
  const failure = await runStep(repo, workspace, checkout.name, config.setup, extras);
  const unset = config.setup_env.filter((name) => !repo.setupVariables[name]);
  return { workspace, failure: failure && { ...failure, unset } };
}

/** What came of running a command on a commit. After a failed setup it is `not-run`, which says nothing about the command. */
export type Trial = { kind: "passed" } | { kind: "failed" | "not-run"; failure: Failure };

/** Runs setup and then `command` in a workspace that is thrown away. */
export async function tryCommit(repo: RepoRuntime, checkout: Checkout, command: string | null): Promise<Trial> {
  try {
    const { workspace, failure: setupFailure } = await prepareWorkspace(repo, checkout);
    if (setupFailure) return { kind: "not-run", failure: setupFailure };
    const failure = await runStep(repo, workspace, checkout.name, command);
    return failure ? { kind: "failed", failure } : { kind: "passed" };
  } finally {
    await removeWorkspace(join(repo.workspaces, checkout.name));
  }
}

export function setupError(failure: Failure): UserError {
  const gist = inlineCode(gistOf(failure.output) || "no output", 250);
  return new UserError(`Setup ${inlineCode(failure.command)} failed (${describeFailure(failure)}): ${gist}.`, {
    hint: "If that lasts, mend it, or correct `setup` in the config. `ralph doctor --deep` runs it again.",
  });
}

export function missingProgramError({ command, output }: Failure): UserError {
  return new UserError(`${inlineCode(command)} cannot be run: ${inlineCode(gistOf(output) || "no output", 250)}.`, {
    hint: "Install the program, or correct `verify` in the config. `ralph doctor --deep` runs it again.",
  });
}

export function describeFailure({ kind, exitCode, unset = [] }: Failure): string {
  const how = kind === "timeout" ? "timed out" : `exit code ${exitCode ?? "unknown"}`;
  return [how, ...unset.map((name) => `${name} is not set`)].join("; ");
}

/** Runs one of the owner's commands, if it is set. Null means that it passed. `name` names the log. */
export async function runStep(
  { config, logs, secrets, signal }: RepoRuntime,
  workspace: Workspace,
  name: string,
  command: string | null,
  extras: { env?: Record<string, string>; read?: string[] } = {},
): Promise<Failure | null> {
  if (!command) return null;
  const logFile = join(logs, `${name}.log`);
  const result = await runCommand(workspace, {
    command,
    ...extras,
    timeoutMs: config.command_timeout,
    signal,
    logFile,
    secrets,
  });
  // Being stopped is no verdict on the commit.
  signal.throwIfAborted();
  return result.kind === "passed" ? null : { ...result, command };
}
