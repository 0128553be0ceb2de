// The owner's `setup`, `start` and `verify`, run on a commit.

import { join } from "node:path";
import { renderHost } from "../config/hosts.ts";
import { isOwnersBranch } from "../model/branch-names.ts";
import { readLearnedHosts } from "../sandbox/network/learned-hosts.ts";
import type { StepOptions } from "../sandbox/sandbox.ts";
import type { Failure } from "./failure.ts";
import { isAncestor } from "./history.ts";
import type { StartingPoint, Workspace } from "./record.ts";
import type { RepoRuntime } from "./repo-runtime.ts";
import { type CommandOptions, type CommandResult, runCommand } from "./run-command.ts";
import { copyFiles, createWorkspace, removeWorkspace } from "./workspace.ts";

/** How common programs say that they found no server. It only adds advice to a failure. */
const NO_CONNECTION = /ECONNREFUSED|ENETUNREACH|EAI_AGAIN|connection refused|couldn't connect|network is unreachable/i;

export interface Checkout extends StartingPoint {
  /** Names the workspace's folder and its log. */
  name: string;
}

/** A fresh workspace, with the repo's `copy` and `setup` done. */
export interface Prepared {
  workspace: Workspace;
  /** Set if `setup` did not pass. */
  failure: Failure | null;
  /** The processes that `setup` left running. They were ended. */
  leftRunning: string[];
}

/** What came of running a command on a commit. After a failed `setup` or `start` it is `not-run`, which says nothing about the command. */
export type Trial = { kind: "passed" } | { kind: "failed" | "not-run"; failure: Failure };

/** A branch may reach only the hosts that `setup` has reached on the base. If one is refused, the base may need it too. */
export async function prepareWorkspace(repo: RepoRuntime, checkout: Checkout): Promise<Prepared> {
  const { start, base } = checkout;
  // Only `setup` is ever trusted, so without one git need not be asked.
  const hasSetup = repo.config.setup !== null;
  const isTrusted = hasSetup && isOwnersBranch(base.name) && (await isAncestor(repo.mirror, start, base.sha));
  const first = await setUp(repo, checkout, isTrusted);
  if (isTrusted || first.refusedHosts.length === 0) return first;
  const learned = await learnHosts(repo, checkout);
  if (!first.refusedHosts.some((host) => learned.includes(host))) return first;
  repo.blocked.forget(first.refusedHosts);
  return setUp(repo, checkout, false);
}

/** Runs `setup` on the base, unless this job has done so. Returns all the hosts that are known by then. */
export async function learnHosts(repo: RepoRuntime, checkout: Checkout): Promise<string[]> {
  const { base } = checkout;
  const name = `${checkout.name}-hosts`;
  if (isOwnersBranch(base.name) && !repo.setUpBases.has(base.sha)) {
    const learning = setUp(repo, { ...checkout, name, start: base.sha }, true);
    await learning.finally(() => removeWorkspace(join(repo.workspaces, name)));
  }
  const file = repo.policy.network?.learnedFile;
  return file ? readLearnedHosts(file).map(renderHost) : [];
}

async function setUp(
  repo: RepoRuntime,
  checkout: Checkout,
  isTrusted: boolean,
): Promise<Prepared & { refusedHosts: string[] }> {
  const { setup: command, setup_read, setup_env, copy } = repo.config;
  const workspace = await createWorkspace({ ...repo, ...checkout, dir: join(repo.workspaces, checkout.name) });
  await copyFiles(workspace, copy);
  if (!command) return { workspace, failure: null, leftRunning: [], refusedHosts: [] };
  if (isTrusted) repo.setUpBases.add(checkout.start);
  const step = { isTrusted, listsLeftRunning: true };
  const result = await run(repo, workspace, checkout.name, {
    command,
    env: repo.setupVariables,
    read: setup_read,
    step,
  });
  const unset = setup_env.filter((name) => !repo.setupVariables[name]);
  const failure: Failure | null = result.kind === "passed" ? null : { ...result, key: "setup", command, unset };
  return { workspace, failure, leftRunning: result.leftRunning, refusedHosts: result.blocked.refusedHosts };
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
  { workspace, failure, leftRunning }: Prepared,
  repo: RepoRuntime,
  name: string,
  verify: string | null,
): Promise<Trial> {
  if (failure) return { kind: "not-run", failure };
  const services = servicesOf(repo);
  if (!verify && !services) return { kind: "passed" };
  const command = verify ?? ":";
  const result = await run(repo, workspace, name, { command, step: { services } });
  if (result.kind === "passed") return { kind: "passed" };
  if (services && result.hasStartFailed)
    return { kind: "not-run", failure: { ...result, key: "start", command: services.command } };
  const hasNoConnection = repo.policy.network !== null && NO_CONNECTION.test(result.output);
  return { kind: "failed", failure: { ...result, key: "verify", command, leftRunning, hasNoConnection } };
}

export function servicesOf({ config }: RepoRuntime): StepOptions["services"] {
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
