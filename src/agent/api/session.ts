import * as z from "zod";
import { LIMITS } from "../../sandbox/limits.ts";
import type { Reading, UsageWindow } from "./usage.ts";

export interface RateLimitEvent {
  kind: "rate-limit";
  fiveHour: UsageWindow | null;
  week: UsageWindow | null;
  /** The plan's limit is reached. The session goes on only if `extraUsage` pays for it. */
  rejected: boolean;
  /** The reply was paid for outside the plan. Some models are, even while the plan has room. */
  extraUsage: boolean;
  resetsAt: number | null;
}

/** What happens in a session. `text` is as the agent or the tool wrote it: clean it before showing it. */
export type SessionEvent =
  | { kind: "started"; model: string | null }
  | { kind: "text"; text: string; subagent: boolean }
  | { kind: "tool-call"; tool: string; description: string; subagent: boolean }
  | { kind: "tool-result"; text: string; failed: boolean; subagent: boolean }
  | RateLimitEvent
  | { kind: "retry"; attempt: number; status: number | null; delayMs: number };

/** Trouble with the account, which is never the fault. */
export const accountCauseSchema = z.enum([
  "plan-limit",
  "login",
  "outage",
  // Paid usage has taken over at the plan's limit.
  "extra-usage",
  // The service bills the work to paid credits, whatever room the plan has.
  "credits",
  // The key is refused, or has no credit left.
  "api-key",
  // The agent starts in a mode that ignores logins and the repo's instructions.
  "bare",
]);
export type AccountCause = z.infer<typeof accountCauseSchema>;

const accountEndingSchema = z.object({
  kind: z.literal("account"),
  cause: accountCauseSchema,
  resetsAt: z.number().nullable(),
  message: z.string(),
});

const endingSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.enum(["completed", "budget", "timeout", "idle", "interrupted"]) }),
  accountEndingSchema,
  z.object({ kind: z.enum(["not-started", "crashed"]), message: z.string() }),
  // It died after its sandbox had reached a limit.
  z.object({ kind: z.literal("limit"), limit: z.enum(LIMITS), message: z.string() }),
]);
export type SessionEnding = z.infer<typeof endingSchema>;

export const sessionResultSchema = z.object({
  ending: endingSchema,
  /** Account trouble that came with the last reply, such as a charge. Set only if `ending` is `completed`. */
  lateTrouble: accountEndingSchema.optional(),
  /** 0 if the agent died without saying. */
  costUsd: z.number(),
  durationMs: z.number(),
  /** The model really answered at least once. */
  replied: z.boolean(),
  model: z.string().nullable(),
  /** The main agent's last message. */
  finalText: z.string(),
  /** The report, not yet checked against its schema. */
  structured: z.unknown(),
  /** The tool calls that the permissions refused. `input` is the command or the path. */
  denials: z.array(z.object({ tool: z.string(), input: z.string() })),
});
export type SessionResult = z.infer<typeof sessionResultSchema>;
export type Denial = SessionResult["denials"][number];

/** The result of a session in which the agent said nothing. */
export function silentResult(ending: SessionEnding): SessionResult {
  return {
    ending,
    costUsd: 0,
    durationMs: 0,
    replied: false,
    model: null,
    finalText: "",
    structured: null,
    denials: [],
  };
}

export const explainedDenialSchema = z.object({
  command: z.string(),
  /** Set for a refused write to a file in the checkout, to its path there. */
  file: z.string().optional(),
  /** The rule to add to `agent.allow`, or null if none should be added, or none would help. */
  rule: z.string().nullable(),
});
export type ExplainedDenial = z.infer<typeof explainedDenialSchema>;

/** Null without the weekly window: a reply that lacks the headers still says "allowed". */
export function readingFromEvent(event: RateLimitEvent, source: "session" | "probe", at: number): Reading | null {
  const { week, fiveHour, extraUsage, rejected } = event;
  const onCredits = extraUsage && !rejected;
  return week && { at, source, week, fiveHour, models: [], defaultModel: null, extraUsage, onCredits };
}
