import type { Config } from "../config/config.ts";
import type { Environment } from "../process/program.ts";
import type { Secrets } from "../process/secrets.ts";
import type { TaskSource } from "./task.ts";

export type SandboxKind = "bubblewrap" | "docker";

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
