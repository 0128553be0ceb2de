// The owner's `setup`, `start` and `verify`, run on a commit.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { readLearnedHosts } from "../sandbox/network/learned-hosts.ts";
import type { Step } from "../sandbox/sandbox.ts";
import type { Failure } from "./failure.ts";
import { isAncestor } from "./history.ts";
import type { StartingPoint, Workspace } from "./record.ts";
import type { RepoRuntime } from "./repo-runtime.ts";
import { type CommandOptions, type CommandResult, runCommand } from "./run-command.ts";
import { copyFiles, createWorkspace, removeWorkspace } from "./workspace.ts";

export interface Checkout extends StartingPoint {
  /** Names the workspace's folder and its log. */
  name: string;
}

/** A fresh workspace, with the repo's `copy` and `setup` done. */
export interface Prepared {
  workspace: Workspace;
  /** Set if `setup` did not pass. */
  failure: Failure | null;
  /** The processes that `setup` left running, if the repo has no `start`. They were ended. */
  endedWithSetup: string[];
}

/** What came of running a command on a commit. After a failed `setup` or `start` it is `not-run`, which says nothing about the command. */
export type Trial = { kind: "passed" } | { kind: "failed" | "not-run"; failure: Failure };

/** A branch may reach only the hosts that `setup` has reached on the base. So the base goes first where those may be unknown. */
export async function prepareWorkspace(repo: RepoRuntime, checkout: Checkout): Promise<Prepared> {
  const { start, base } = checkout;
  const isBase = start === base.sha || (await isAncestor(repo.mirror, start, base.sha));
  const learnedFile = repo.policy.network?.learnedFile;
  if (isBase || !learnedFile || !repo.config.setup) return setUp(repo, checkout, isBase);
  if (!existsSync(learnedFile)) await learnHosts(repo, checkout);
  const first = await setUp(repo, checkout, false);
  if (first.refusedHosts.length === 0) return first;
  await learnHosts(repo, checkout);
  const learned = readLearnedHosts(learnedFile).map(({ name }) => name);
  if (!first.refusedHosts.some((host) => learned.includes(host))) return first;
  repo.blocked.forget(first.refusedHosts);
  return setUp(repo, checkout, false);
}

async function learnHosts(repo: RepoRuntime, checkout: Checkout): Promise<void> {
  const name = `${checkout.name}-hosts`;
  await setUp(repo, { ...checkout, name, start: checkout.base.sha }, true).finally(() =>
    removeWorkspace(join(repo.workspaces, name)),
  );
}

async function setUp(
  repo: RepoRuntime,
  checkout: Checkout,
  isTrusted: boolean,
): Promise<Prepared & { refusedHosts: string[] }> {
  const { setup: command, setup_read, setup_env, start, copy } = repo.config;
  const workspace = await createWorkspace({ ...repo, ...checkout, dir: join(repo.workspaces, checkout.name) });
  await copyFiles(workspace, copy);
  if (!command) return { workspace, failure: null, endedWithSetup: [], refusedHosts: [] };
  const step = { isTrusted, listsLeftRunning: !start };
  const result = await run(repo, workspace, checkout.name, {
    command,
    env: repo.setupVariables,
    read: setup_read,
    step,
  });
  const unset = setup_env.filter((name) => !repo.setupVariables[name]);
  const failure: Failure | null = result.kind === "passed" ? null : { ...result, key: "setup", command, unset };
  return { workspace, failure, endedWithSetup: result.leftRunning, refusedHosts: result.blocked.refusedHosts };
}

/** Runs `setup`, `start` and `command` in a workspace that is thrown away. */
export async function tryCommit(repo: RepoRuntime, checkout: Checkout, command: string | null): Promise<Trial> {
  try {
    return await tryIn(await prepareWorkspace(repo, checkout), repo, checkout.name, command);
  } finally {
    await removeWorkspace(join(repo.workspaces, checkout.name));
  }
}

/** Runs `start` and `command` as one step, unless `setup` has failed. `name` names the log. */
export async function tryIn(
  { workspace, failure, endedWithSetup }: Prepared,
  repo: RepoRuntime,
  name: string,
  verify: string | null,
): Promise<Trial> {
  if (failure) return { kind: "not-run", failure };
  const start = startOf(repo);
  if (!verify && !start) return { kind: "passed" };
  const command = verify ?? ":";
  const result = await run(repo, workspace, name, { command, step: { start } });
  if (result.kind === "passed") return { kind: "passed" };
  if (start && result.hasStartFailed)
    return { kind: "not-run", failure: { ...result, key: "start", command: start.command } };
  return { kind: "failed", failure: { ...result, key: "verify", command, endedWithSetup } };
}

export function startOf({ config }: RepoRuntime): Step["start"] {
  return config.start ? { command: config.start, timeoutMs: config.command_timeout } : null;
}

async function run(
  { config, logs, secrets, signal }: RepoRuntime,
  workspace: Workspace,
  name: string,
  options: Pick<CommandOptions, "command" | "env" | "read" | "step">,
): Promise<CommandResult> {
  const logFile = join(logs, `${name}.log`);
  const result = await runCommand(workspace, {
    ...options,
    timeoutMs: config.command_timeout,
    signal,
    logFile,
    secrets,
  });
  // Being stopped is no verdict on the commit.
  signal.throwIfAborted();
  return result;
}
