import { join } from "node:path";
import type { Config, RepoConfig } from "../config/config.ts";
import type { Paths } from "../config/paths.ts";
import { type Identity, readIdentity } from "../git/installation.ts";
import type { Remote } from "../git/remote.ts";
import type { Place } from "../model/snapshot.ts";
import { describeSandbox, type Sandbox } from "../sandbox/sandbox.ts";
import { type Environment, pickVariables } from "../system/program.ts";
import { parseSecretValues } from "../system/secret-text.ts";
import type { Secrets } from "../system/secrets.ts";
import { copyFiles } from "./copy-files.ts";
import { type Mirror, openMirror } from "./mirror.ts";
import { copySecrets } from "./outgoing.ts";
import { type CommandResult, runCommand } from "./run-command.ts";
import { createWorkspace, removeWorkspace, type Workspace } from "./workspace.ts";

/** What one repo's work uses on this machine. */
export interface Workshop {
  config: RepoConfig;
  mirror: Mirror;
  sandbox: Sandbox;
  identity: Identity;
  /** The folders for this repo's workspaces and logs. */
  workspaces: string;
  logs: string;
  setupVariables: Record<string, string>;
  secrets: Secrets;
  signal: AbortSignal;
}

export interface Machine {
  config: Config;
  paths: Paths;
  env: Environment;
  secrets: Secrets;
  signal: AbortSignal;
}

/** A repo's folders are named after its id, which a rename does not change. */
export function folderName(repoId: string): string {
  return encodeURIComponent(repoId);
}

export async function openWorkshop(
  { config, paths, env, secrets, signal }: Machine,
  place: Place,
  token: string,
): Promise<Workshop> {
  const { repo, viewer, config: own } = place;
  const folder = folderName(repo.id);
  const remote: Remote =
    config.github.git_protocol === "ssh"
      ? { url: repo.sshUrl, auth: { kind: "ssh" } }
      : { url: `${repo.url}.git`, auth: { kind: "token", token } };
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
    config: own,
    mirror: await openMirror({ dir: join(paths.mirrors, `${folder}.git`), remote, env, signal }),
    sandbox: describeSandbox({ config: own.sandbox, env, paths, cacheDir: join(paths.packageCaches, folder), hide }),
    identity: (await readIdentity(env)) ?? { name: viewer, email: `${viewer}@users.noreply.github.com` },
    workspaces: join(paths.workspaces, folder),
    logs: join(paths.logs, folder),
    setupVariables,
    secrets,
    signal,
  };
}

export interface Checkout {
  /** Names the workspace's folder and its log. */
  name: string;
  branch: string;
  start: string;
  base: { name: string; sha: string };
}

export interface Failure extends CommandResult {
  command: string;
  /** The names under `setup_env` that ralph's environment lacks, which may be why setup failed. */
  unset?: string[];
}

/** A fresh workspace, with the repo's `copy` and `setup` done. `failure` is set if setup did not pass. */
export async function prepareWorkspace(
  workshop: Workshop,
  checkout: Checkout,
): Promise<{ workspace: Workspace; failure: Failure | null }> {
  const { config } = workshop;
  const workspace = await createWorkspace({ ...workshop, ...checkout, dir: join(workshop.workspaces, checkout.name) });
  await copyFiles(workspace, config.copy);
  const extras = { env: workshop.setupVariables, read: config.setup_read };
  const failure = await run(workshop, workspace, checkout.name, config.setup, extras);
  const unset = config.setup_env.filter((name) => !workshop.setupVariables[name]);
  return { workspace, failure: failure && { ...failure, unset } };
}

/** Runs setup and then `command` in a workspace that is thrown away. Null if both pass. */
export async function tryCommit(
  workshop: Workshop,
  checkout: Checkout,
  command: string | null,
): Promise<Failure | null> {
  try {
    const { workspace, failure } = await prepareWorkspace(workshop, checkout);
    return failure ?? (await run(workshop, workspace, checkout.name, command, {}));
  } finally {
    await removeWorkspace(join(workshop.workspaces, checkout.name));
  }
}

export function describeFailure({ kind, exitCode, unset = [] }: Failure): string {
  const how = kind === "timeout" ? "timed out" : `exit code ${exitCode ?? "unknown"}`;
  return [how, ...unset.map((name) => `${name} is not set`)].join("; ");
}

async function run(
  { config, logs, secrets, signal }: Workshop,
  workspace: Workspace,
  name: string,
  command: string | null,
  extras: { env?: Record<string, string>; read?: string[] },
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
