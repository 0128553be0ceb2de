import type { SessionEvent } from "../../agent/api/session.ts";
import type { SandboxKind } from "../../sandbox/find-sandbox.ts";
import type { Story } from "./task.ts";

export type Outcome =
  | { kind: "completed" }
  | { kind: "blocked"; reason: string }
  | { kind: "decide"; question: string }
  | { kind: "limit" }
  | { kind: "stalled" }
  | { kind: "budget" }
  | { kind: "usage"; message: string }
  | { kind: "failed"; message: string }
  | { kind: "interrupted" };

/** Why the loop needs a person. */
export interface Question {
  kind: "blocked" | "decide" | "usage";
  text: string;
}

export interface Iteration {
  number: number;
  duration: number;
  /** The agent's final message. */
  output: string;
  promiseTag: "COMPLETE" | "BLOCKED" | "DECIDE" | null;
  costUsd: number;
  /** Why it failed, or null if it did not. */
  error: string | null;
  progress: boolean;
  /** The auto-commit, if there was one. */
  commit: string | null;
  /** Why git refused the auto-commit, if it did. */
  commitError: string | null;
  /** Null if `--verify` did not run. */
  verified: boolean | null;
}

export interface LoopSummary {
  id: string;
  /** The file's name, or the prompt. */
  label: string;
  cwd: string;
  model: string;
  maxIterations: number | null;
  budgetUsd: number | null;
  sandbox: SandboxKind | null;
  /** The branch of `--worktree`. */
  branch: string | null;
}

/** All that a loop says. Text may come from the agent: clean it before showing it. */
export type LoopEvent =
  | { kind: "started"; setting: LoopSummary; at: number }
  | { kind: "iteration-started"; number: number; at: number }
  | { kind: "agent"; event: SessionEvent }
  | { kind: "verifying"; command: string }
  | { kind: "verified"; passed: boolean; output: string }
  | { kind: "committed"; sha: string; subject: string }
  | { kind: "iteration-ended"; iteration: Iteration }
  | { kind: "spent"; costUsd: number }
  | { kind: "stories"; stories: Story[] }
  | { kind: "usage"; week: number; fiveHour: number | null }
  | { kind: "warning"; text: string }
  | { kind: "debug"; text: string }
  | { kind: "waiting"; reason: string; until: number }
  | { kind: "asking"; question: Question }
  | { kind: "paused" }
  | { kind: "resumed" }
  | { kind: "ended"; outcome: Outcome };

export type Emit = (event: LoopEvent) => void;
