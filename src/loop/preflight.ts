import { accessSync, constants, mkdirSync } from "node:fs";
import { join } from "node:path";
import { agentDriver, requireUnprotectedFolder } from "../agent/agent.ts";
import type { Agent } from "../agent/api/driver.ts";
import { pathsFor } from "../config/paths.ts";
import { fingerprint } from "../system/fingerprint.ts";
import type { Environment } from "../system/program.ts";
import { type Lock, tryLock } from "../system/sqlite.ts";
import { describeError, UserError } from "../system/user-error.ts";
import { checkWorktreeBase, findCheckout } from "./checkout.ts";
import { chooseTask } from "./choose-task.ts";
import { type Host, type LoopOptions, loopFolders } from "./core/options.ts";
import type { Checkout, Task } from "./core/task.ts";

/** What the checks found. */
export interface PreflightResult {
  agent: Agent;
  checkout: Checkout;
  task: Task;
  /** Null with `--worktree`, which leaves this checkout alone. */
  lock: Lock | null;
}

/** Throws a UserError unless a loop can start. It changes nothing in the checkout, and asks the model nothing. */
export async function preflight(options: LoopOptions, host: Host, signal: AbortSignal): Promise<PreflightResult> {
  const { env, config, secrets } = host;
  const task = await chooseTask(options.source, options.signal, host);
  // `agent.billing` is the night's. A loop is billed as the person's own sessions are.
  const settings = { ...config.agent, billing: "subscription" as const };
  const agent = agentDriver.load(settings, { paths: pathsFor(env), env, secrets, now: host.clock.now }, "person");
  secrets.add(env.GH_TOKEN, env.GITHUB_TOKEN);
  if (config.agent.permissions) await agent.checkPermissions(signal);
  ensureFolders(env);
  const checkout = await findCheckout(host.cwd, env, signal);
  if (options.worktree) await checkWorktreeBase(checkout);
  else if (!options.skipPermissions)
    requireUnprotectedFolder(checkout.cwd, "this checkout", "Add --worktree, or work in a clone outside that folder.");
  const lock = options.worktree ? null : lockCheckout(checkout.tree, env);
  return { agent, checkout, task, lock };
}

export function lockCheckout(tree: string, env: Environment): Lock {
  const lock = tryLock(join(loopFolders(env).locks, `${fingerprint(tree, 16)}.lock`));
  if (lock) return lock;
  throw new UserError(`Another loop is running in ${tree}.`, {
    hint: "Wait for it, stop it, or add --worktree to run beside it.",
    exitCode: 1,
  });
}

function ensureFolders(env: Environment): void {
  const { root, history, locks } = loopFolders(env);
  try {
    for (const folder of [history, locks]) {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      accessSync(folder, constants.W_OK);
    }
  } catch (error) {
    throw new UserError(`${root} cannot be written (${describeError(error)}).`, {
      hint: "The loop keeps its history there. Make it a folder that you can write to.",
      cause: error,
    });
  }
}
