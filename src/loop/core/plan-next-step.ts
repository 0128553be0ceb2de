import type { Signal } from "./signal.ts";

/** Where a loop stands once an iteration has ended. */
export interface LoopStatus {
  /** How many iterations have run. */
  iteration: number;
  /** Null for no limit. */
  maxIterations: number | null;
  /** Only its pauses count here: whether a completion signal is believed is settled in `complete`. */
  signal: Signal | null;
  complete: boolean;
  /** Iterations in a row that made no progress. */
  idle: number;
  /** Iterations in a row that failed. */
  failures: number;
}

export type NextStep =
  | { kind: "continue" }
  | { kind: "completed" }
  | { kind: "blocked"; reason: string }
  | { kind: "decide"; question: string }
  | { kind: "limit" }
  | { kind: "stalled" }
  | { kind: "failing" };

const MOST_IDLE = 3;
const MOST_FAILURES = 3;

export function planNextStep(standing: LoopStatus, mostIdle = MOST_IDLE): NextStep {
  const { iteration, maxIterations, signal, complete, idle, failures } = standing;
  if (signal && signal.kind !== "complete") return signal;
  if (complete) return { kind: "completed" };
  if (failures >= MOST_FAILURES) return { kind: "failing" };
  if (maxIterations !== null && iteration >= maxIterations) return { kind: "limit" };
  return idle >= mostIdle ? { kind: "stalled" } : { kind: "continue" };
}
