import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { Config } from "../../config/config.ts";
import { pathsFor } from "../../config/paths.ts";
import type { Environment } from "../../system/program.ts";
import type { Secrets } from "../../system/secrets.ts";
import type { TaskSource } from "./task.ts";

/** What the command line asked for. */
export interface LoopOptions {
  source: TaskSource;
  /** Null for no limit. */
  maxIterations: number | null;
  signal: string;
  model: string;
  skipPermissions: boolean;
  autoCommit: boolean;
  verify: string | null;
  worktree: boolean;
  /** For the whole loop. */
  budgetUsd: number | null;
  /** For one iteration, and for one run of `verify`. */
  timeoutMs: number;
  gate: boolean;
  debug: boolean;
}

export interface Clock {
  now(): number;
  /** Resolves at that time, or as soon as `signal` aborts. */
  sleepUntil(time: number, signal: AbortSignal): Promise<void>;
}

/** The machine that the loop runs on. */
export interface Host {
  cwd: string;
  env: Environment;
  config: Config;
  secrets: Secrets;
  clock: Clock;
}

type LoopFolders = Record<"root" | "history" | "logs" | "locks" | "worktrees" | "caches", string>;

/** Where loops keep things: `~/.ralph`. */
export function loopFolders(env: Environment): LoopFolders {
  const root = join(pathsFor(env).home, ".ralph");
  return {
    root,
    history: join(root, "history"),
    logs: join(root, "logs"),
    locks: join(root, "locks"),
    worktrees: join(root, "worktrees"),
    caches: join(root, "caches"),
  };
}

/** A timer stands still while the laptop sleeps, so a long wait looks at the time again this often. */
const LONGEST_NAP_MS = 30_000;

export const systemClock: Clock = {
  now: Date.now,
  async sleepUntil(time, signal) {
    while (!signal.aborted && Date.now() < time) {
      await delay(Math.min(time - Date.now(), LONGEST_NAP_MS), undefined, { signal }).catch(() => {});
    }
  },
};
