import * as z from "zod";
import { findingSchema, type Report, reportSchema } from "../agent/api/report.ts";
import { type ExplainedDenial, explainedDenialSchema, sessionResultSchema } from "../agent/api/session.ts";
import { EFFORTS, type Effort } from "../config/schema.ts";
import { attachmentSchema } from "../github/attachments.ts";
import { addBlocked, type Blocked, blockedSchema, NOTHING_BLOCKED } from "../sandbox/step-report.ts";
import { type Branch, branchSchema } from "./branch.ts";
import { type Feedback, feedbackSchema } from "./feedback.ts";
import { holdsItsRepo, type Outcome, outcomeSchema, type WorkOutcome, workOutcomeSchema } from "./outcome.ts";

export const spentSchema = z.object({ ms: z.number(), usd: z.number() });
/** Agent time and cost. */
export type Spent = z.infer<typeof spentSchema>;
export const NOTHING_SPENT: Spent = { ms: 0, usd: 0 };

/** The model and the effort that labels have chosen. Each is absent where the config decides. */
export const chosenSchema = z.object({ model: z.string().optional(), effort: z.enum(EFFORTS).optional() });
export type ModelChoice = z.infer<typeof chosenSchema>;

/** The limits are for all of a job's sessions together. */
const settingsSchema = z.object({
  model: z.string().nullable(),
  effort: z.enum(EFFORTS).nullable().default(null),
  /** Those of the two that a label has chosen. */
  chosen: chosenSchema.optional(),
  timeoutMs: z.number(),
  budgetUsd: z.number(),
});
export type JobSettings = z.infer<typeof settingsSchema>;

/** What the planner asks for. */
const specSchema = z.object({
  kind: z.enum(["implement", "revise"]),
  repoId: z.string(),
  repo: z.string(),
  issue: z.number(),
  title: z.string(),
  url: z.string(),
  /** What started it: the id of the `ready` event, of the answer, or of the feedback. */
  trigger: z.string(),
  /** The `ready` event that was in force when it started. */
  approval: z.string().nullable(),
  /** "feedback" is for the owner's own comments and answers, which may use `usage.feedback_points`. */
  purpose: z.enum(["new", "feedback"]),
  /** The comments that the issue had when the job began; null if it was closed or gone. */
  seenComments: z.array(z.string()).nullable(),
  /** Set for a revision. */
  feedback: feedbackSchema.nullable(),
  settings: settingsSchema,
  /** Its session only proposes a plan, or a split. */
  isPlanOnly: z.boolean().optional(),
  maySplit: z.boolean().optional(),
  /** The unmerged pull requests that it starts from, the lowest first. */
  buildsOn: z.array(z.number()).optional(),
  /** For the issues that the pull request offers to file. */
  backlogLabel: z.string().default("backlog"),
  /** Set when ralph tries a refused push again unasked, to learn whether the repo is mended. */
  isProbe: z.boolean().optional(),
});
export type JobSpec = z.infer<typeof specSchema>;
export type Purpose = JobSpec["purpose"];

/** What a session is for. A role with an `outcome` follows up on work whose outcome stands whatever this session says. */
const roleSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.enum(["implement", "plan", "revise"]) }),
  z.object({ kind: z.enum(["repair", "second-look", "fix"]), outcome: workOutcomeSchema }),
]);
export type Role = z.infer<typeof roleSchema>;

/** A picture that the agent named in its report. `file` is ralph's copy, and `problem` is why it is not shown. */
const pictureSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("saved"), caption: z.string(), file: z.string() }),
  z.object({ kind: z.literal("uploaded"), caption: z.string(), url: z.string() }),
  z.object({ kind: z.literal("failed"), caption: z.string(), problem: z.string() }),
]);
export type Picture = z.infer<typeof pictureSchema>;

/** One run of the agent. It is added as it starts, and filled in when its work is collected. */
const sessionSchema = z.object({
  /** Names its workspace, its transcript and its row in `attempts`. */
  id: z.string(),
  role: z.enum(["implement", "plan", "revise", "repair", "second-look", "fix"]),
  report: reportSchema.nullable(),
  /** How the session itself ended, which for a follow-up is not the job's outcome. */
  outcome: workOutcomeSchema.optional(),
  /** The model that answered. */
  model: z.string().optional(),
  effort: z.enum(EFFORTS).nullish(),
  pictures: z.array(pictureSchema).optional(),
  denials: z.array(explainedDenialSchema),
  spent: spentSchema,
});
export type Session = z.infer<typeof sessionSchema>;

const findings = z.array(findingSchema);

/** How far a job's second look has got. `sha` is the commit that it read, or once that is fixed, the fix. */
const secondLookSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("looking"), sha: z.string() }),
  // `passed` is the branch as it goes out if the fix comes to nothing.
  z.object({ kind: z.literal("fixing"), sha: z.string(), findings, passed: branchSchema }),
  // `whyNotFixed` and `why` are Markdown that is safe to post.
  z.object({ kind: z.literal("done"), sha: z.string(), fixed: findings, left: findings, whyNotFixed: z.string() }),
  z.object({ kind: z.literal("not-run"), why: z.string() }),
]);
export type SecondLook = z.infer<typeof secondLookSchema>;

const stageSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("attempt"), role: roleSchema }),
  z.object({ kind: z.literal("running"), role: roleSchema }),
  z.object({ kind: z.literal("collect"), role: roleSchema, session: sessionResultSchema }),
  z.object({ kind: z.literal("check"), outcome: workOutcomeSchema }),
  z.object({ kind: z.literal("verify"), outcome: workOutcomeSchema }),
  z.object({ kind: z.literal("evidence"), outcome: workOutcomeSchema }),
  z.object({ kind: z.literal("push"), outcome: workOutcomeSchema, push: z.boolean() }),
  z.object({ kind: z.literal("announce"), outcome: outcomeSchema }),
  // `link` is where the owner acts on it. `isCostShown` means that the pull request's body counts what it spent.
  z.object({ kind: z.literal("ended"), outcome: outcomeSchema, link: z.string().nullable(), isCostShown: z.boolean() }),
]);
export type Stage = z.infer<typeof stageSchema>;
export type StageOf<Kind extends Stage["kind"]> = Extract<Stage, { kind: Kind }>;

/** A wait after a failure. `since` is the first failure in a row, and `at` the latest. */
export const backoffSchema = z.object({
  since: z.number(),
  at: z.number(),
  failures: z.number(),
  /** Those of `failures` that concerned only this issue. */
  issueFailures: z.number().optional(),
  until: z.number(),
  detail: z.string(),
  /** On a job: no other in the repo may start a session meanwhile, since it would meet the same failure. */
  holdsRepo: z.boolean().optional(),
});
export type Backoff = z.infer<typeof backoffSchema>;

/** Implementing one issue, or revising one pull request. It is saved after each stage, and resumes from there. */
export const jobSchema = z.object({
  version: z.literal(2),
  id: z.string(),
  startedAt: z.number(),
  endedAt: z.number().nullable(),
  spec: specSchema,
  /** What the agent is told, past the trust filter; the pictures in that text; and names for what the filter kept out. */
  briefing: z.object({ text: z.string(), screenshots: z.array(attachmentSchema), leftOut: z.array(z.string()) }),
  branch: branchSchema,
  /** Oldest first. A job that only retries a push starts with those of the job before. */
  sessions: z.array(sessionSchema),
  secondLook: secondLookSchema.optional(),
  /** What the sandbox has stopped, in any step of the job. */
  blocked: blockedSchema.optional(),
  /** What earlier jobs on the branch cost. `spent` counts against this job's limits; `unshown` is in no pull request's body yet, and nor is `care`. */
  carried: z.object({ spent: spentSchema, unshown: spentSchema, care: z.array(z.string()).optional() }),
  stage: stageSchema,
  /** Set while a failed stage waits to be tried again. */
  backoff: backoffSchema.nullable(),
});
export type Job = z.infer<typeof jobSchema>;

export function withBranch(job: Job, change: Partial<Branch>): Job {
  return { ...job, branch: { ...job.branch, ...change } };
}

export function blockedOf(job: Job): Blocked {
  return job.blocked ?? NOTHING_BLOCKED;
}

export function withBlocked(job: Job, blocked: Blocked): Job {
  return { ...job, blocked: addBlocked(blockedOf(job), blocked) };
}

export function withFeedback(job: Job, feedback: Feedback): Job {
  return { ...job, spec: { ...job.spec, feedback } };
}

/** The job with a round that its last post is to settle. One that is no revision has no rounds. */
export function withRound(job: Job, round: string): Job {
  const { feedback } = job.spec;
  return feedback ? withFeedback(job, { ...feedback, settles: [...new Set([...feedback.settles, round])] }) : job;
}

export function ended(job: Job, outcome: Outcome, link: string | null = null, isCostShown = false): Job {
  return { ...job, stage: { kind: "ended", outcome, link, isCostShown } };
}

/** Null while the job is unfinished. */
export function outcomeOf({ stage }: Job): Outcome | null {
  return stage.kind === "ended" ? stage.outcome : null;
}

/** The outcome that stands during a session with this role, or null if that session decides it. */
export function standingOutcome(role: Role): WorkOutcome | null {
  return "outcome" in role ? role.outcome : null;
}

/** Whether the job is at its second look or at the fix after it. It can do without both, and then goes on as it was before. */
export function isInSecondLook({ secondLook }: Job): boolean {
  return secondLook?.kind === "looking" || secondLook?.kind === "fixing";
}

export function repoUrlOf({ spec }: Job): string {
  return spec.url.replace(/\/(issues|pull)\/\d+$/, "");
}

export function ownSessions({ id, sessions }: Job): Session[] {
  return sessions.filter((session) => session.id.startsWith(`${id}-`));
}

/** The id of the session that is running, or whose work is to be collected. */
export function latestSessionId({ id, sessions }: Job): string {
  return sessions.at(-1)?.id ?? id;
}

export function lastSessionAs(role: Role["kind"], { sessions }: Job): Session | undefined {
  return sessions.findLast((session) => session.role === role);
}

export function mainRoleOf({ kind, isPlanOnly }: JobSpec): "implement" | "plan" | "revise" {
  return isPlanOnly ? "plan" : kind;
}

/** What the session that did the job's main work said. */
export function reportOf(job: Job): Report | null {
  return lastSessionAs(mainRoleOf(job.spec), job)?.report ?? null;
}

/** A repair gets one level more than the work that failed. Where Claude Code chooses the effort, ralph knows no level to raise. */
export function effortOf({ spec }: Job, role: Role["kind"]): Effort | null {
  const { effort } = spec.settings;
  return effort && role === "repair" ? (EFFORTS[EFFORTS.indexOf(effort) + 1] ?? effort) : effort;
}

/** The files in the checkout that the agent was not allowed to write. */
export function unwrittenFilesOf({ sessions }: Job): string[] {
  return [...new Set(sessions.flatMap(({ denials }) => denials.flatMap(({ file }) => file ?? [])))];
}

/** The other denials: one for each missing rule, and for each denied command that has no rule to offer. */
export function denialsOf({ sessions }: Job): ExplainedDenial[] {
  const all = sessions.flatMap(({ denials }) => denials).filter(({ file }) => !file);
  return [...new Map(all.map((denial) => [denial.rule ?? denial.command, denial])).values()];
}

/** All that counts against the job's limits. */
export function spentOf({ carried, sessions }: Job): Spent {
  return sessions.map(({ spent }) => spent).reduce(addSpent, carried.spent);
}

export function addSpent(a: Spent, b: Spent): Spent {
  return { ms: a.ms + b.ms, usd: a.usd + b.usd };
}

/** Whether ralph tried a refused push again unasked, and nothing has changed. The owner is not told twice. */
export function isFailedProbe({ spec }: Job, outcome: Outcome | null): boolean {
  return spec.isProbe === true && holdsItsRepo(outcome);
}
