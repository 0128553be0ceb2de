import type { RateLimitEvent, UsageWindow } from "../claude/parse-events.ts";

export type { UsageWindow } from "../claude/parse-events.ts";

/** A weekly limit that holds for one family of models, such as "opus". */
export interface ModelWindow extends UsageWindow {
  model: string;
}

/** The account's usage at one moment, in the same units whatever the source. */
export interface Reading {
  at: number;
  source: "session" | "claude" | "probe" | "command";
  week: UsageWindow;
  /** Null when no 5-hour window is open. */
  fiveHour: UsageWindow | null;
  models: ModelWindow[];
  /** The model that Claude Code chooses when none is configured, if the source says. */
  defaultModel: string | null;
  /** Paid extra usage is being drawn. */
  extraUsage: boolean;
}

export interface ReadFailure {
  kind: "failed";
  cause: "unreadable" | "login" | "plan-limit";
  /** What went wrong, as a sentence. */
  message: string;
  resetsAt: number | null;
}

export type ReadResult = { kind: "read"; reading: Reading } | ReadFailure;

/** Reads the account's usage afresh. Trouble is a result, not an exception. */
export type UsageReader = (signal: AbortSignal) => Promise<ReadResult>;

export function unreadable(message: string): ReadFailure {
  return { kind: "failed", cause: "unreadable", message, resetsAt: null };
}

/** Null without the weekly window: a reply that lacks the headers still says "allowed". */
export function readingFromEvent(event: RateLimitEvent, source: "session" | "probe", at: number): Reading | null {
  const { week, fiveHour, extraUsage } = event;
  return week && { at, source, week, fiveHour, models: [], defaultModel: null, extraUsage };
}
