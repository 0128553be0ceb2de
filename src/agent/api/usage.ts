import * as z from "zod";

export const usageWindowSchema = z.object({
  /** From 0 to 100. */
  percent: z.number(),
  resetsAt: z.number().nullable(),
});
export type UsageWindow = z.infer<typeof usageWindowSchema>;

/** The account's usage at one moment, in the same units whatever the source. */
export const readingSchema = z.object({
  at: z.number(),
  /** These words are stored, and are in ralph's JSON output. */
  source: z.enum(["session", "claude", "probe", "command"]),
  week: usageWindowSchema,
  /** Null when no 5-hour window is open. */
  fiveHour: usageWindowSchema.nullable(),
  /** Weekly limits that hold for one family of models, such as "opus". */
  models: z.array(usageWindowSchema.extend({ model: z.string() })),
  /** The model that the agent chooses when none is configured, if the source says. */
  defaultModel: z.string().nullable(),
  /** Paid extra usage is being drawn. */
  extraUsage: z.boolean(),
  /** It is being drawn although the plan has room. Only the reply to a request can tell. */
  onCredits: z.boolean().optional(),
});
export type Reading = z.infer<typeof readingSchema>;
export type ModelWindow = Reading["models"][number];

export interface ReadFailure {
  kind: "failed";
  cause: "unreadable" | "login" | "plan-limit" | "credits" | "bare";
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
