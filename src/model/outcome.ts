import * as z from "zod";
import { accountCauseSchema } from "../agent/api/session.ts";
import { proposalSchema } from "./proposal.ts";

// biome-ignore format: what the agent did, how its session ended, and what git or `verify` found
const stopCauseSchema = z.enum([
  "no-change", "blocked", "no-commits", "uncommitted", "no-report", "bad-split",
  "timeout", "idle", "budget", "crash", "interruptions", "memory", "tasks",
  "conflict", "diverged", "verify", "rewritten", "removed-commits", "cannot-rebuild",
  "lower-closed", "lower-rewritten", "lower-reverted",
]);
export type StopCause = z.infer<typeof stopCauseSchema>;

/** What a job has come to before its push. */
export const workOutcomeSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("finished") }),
  z.object({
    kind: z.literal("asked"),
    question: z.string(),
    recommendation: z.string().nullable(),
    proposal: proposalSchema.optional(),
  }),
  // `lower` is the pull request below that is the cause.
  z.object({ kind: z.literal("stopped"), cause: stopCauseSchema, detail: z.string(), lower: z.number().optional() }),
  // An outgoing check found something, so the work stays in the mirror. It `mayBeHarmless` if that is a value from the
  // owner's files or variables, of which ralph can only guess that it is secret.
  z.object({ kind: z.literal("withheld"), findings: z.array(z.string()), mayBeHarmless: z.boolean() }),
  // The owner moved on during the job, as by closing the issue.
  z.object({ kind: z.literal("withdrawn"), why: z.string() }),
  z.object({ kind: z.literal("interrupted"), cause: z.enum([...accountCauseSchema.options, "shutdown"]) }),
  z.object({ kind: z.literal("not-started"), detail: z.string() }),
]);
export type WorkOutcome = z.infer<typeof workOutcomeSchema>;

/** Set if every other job in the repo would fail in the same way after its session, so that none may start. */
const holdsRepo = z.boolean().default(false);

/** How a job ends. `intended` is how it would have ended, had its last steps worked. */
export const outcomeSchema = z.union([
  workOutcomeSchema,
  z.object({ kind: z.literal("refused"), cause: z.string(), fix: z.string(), intended: workOutcomeSchema, holdsRepo }),
  // One step failed at every try. `detail` is Markdown that is safe to post.
  z.object({ kind: z.literal("stuck"), detail: z.string(), intended: workOutcomeSchema.nullable(), holdsRepo }),
]);

export type Outcome = z.infer<typeof outcomeSchema>;

export function stopped(cause: StopCause, detail = ""): WorkOutcome {
  return { kind: "stopped", cause, detail };
}

/** For a job whose work is done but could not be published, the outcome that a retry goes on with. */
export function intendedOf(outcome: Outcome | null): WorkOutcome | null {
  return outcome && "intended" in outcome ? outcome.intended : null;
}

export function holdsItsRepo(outcome: Outcome | null): boolean {
  return outcome !== null && "holdsRepo" in outcome && outcome.holdsRepo;
}
