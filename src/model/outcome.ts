import * as z from "zod";
import { accountCauseSchema } from "../agent/api/session.ts";

// biome-ignore format: what the agent did, how its session ended, and what git or `verify` found
const stopCauseSchema = z.enum([
  "no-change", "blocked", "no-commits", "uncommitted", "no-report",
  "timeout", "idle", "budget", "crash", "interruptions",
  "conflict", "diverged", "verify",
]);
export type StopCause = z.infer<typeof stopCauseSchema>;

/** What a job has come to before its push. */
export const workOutcomeSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("finished") }),
  z.object({ kind: z.literal("asked"), question: z.string(), recommendation: z.string().nullable() }),
  z.object({ kind: z.literal("stopped"), cause: stopCauseSchema, detail: z.string() }),
  // An outgoing check found something, so the work stays in the mirror. It `mayBeHarmless` if that is a value from the
  // owner's files or variables, of which ralph can only guess that it is secret.
  z.object({ kind: z.literal("withheld"), findings: z.array(z.string()), mayBeHarmless: z.boolean() }),
  // The owner moved on during the job, as by closing the issue.
  z.object({ kind: z.literal("withdrawn"), why: z.string() }),
  z.object({ kind: z.literal("interrupted"), cause: z.enum([...accountCauseSchema.options, "shutdown"]) }),
  z.object({ kind: z.literal("not-started"), detail: z.string() }),
]);
export type WorkOutcome = z.infer<typeof workOutcomeSchema>;

/** How a job ends. If GitHub refused its push, `intended` is how it would have ended. */
export const outcomeSchema = z.union([
  workOutcomeSchema,
  z.object({ kind: z.literal("refused"), cause: z.string(), fix: z.string(), intended: workOutcomeSchema }),
]);
export type Outcome = z.infer<typeof outcomeSchema>;

export function stopped(cause: StopCause, detail = ""): WorkOutcome {
  return { kind: "stopped", cause, detail };
}
