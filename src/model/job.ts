import type { Report } from "../agent/api/report.ts";
import type { ExplainedDenial } from "../agent/claude/denials.ts";
import type { AccountCause, SessionResult } from "../agent/claude/parse-result.ts";
import type { Change } from "../evidence/read-changes.ts";
import type { Attachment } from "../github/attachments.ts";
import type { PullAddress } from "../github/pull-writes.ts";
import type { Setback } from "../store/backoffs.ts";
import type { Purpose } from "../usage/plan-gate.ts";
import type { Left } from "../workspace/salvage.ts";
import type { Feedback } from "./feedback.ts";

/** Implementing one issue, or revising one pull request. It is saved after each step, and resumes from its stage. */
export interface Job {
  id: string;
  kind: "implement" | "revise";
  repoId: string;
  repo: string;
  issue: number;
  title: string;
  url: string;
  pull: PullAddress | null;
  /** What started it: the `ready` event, the answer, or the feedback. */
  trigger: string;
  /** The `ready` event that was in force when it started. */
  approval: string | null;
  purpose: Purpose;
  startedAt: number;
  endedAt: number | null;
  stage: Stage;
  /** Set while a failed step waits to be tried again. */
  setback: Setback | null;

  branch: string;
  base: { name: string; sha: string };
  /** The tip of the branch on GitHub when the job began. */
  startTip: string | null;
  /** The tip of the branch on GitHub that `head` is built on. */
  builtOn: string | null;
  /** The work so far, in the mirror. */
  head: string;
  /** Unpushed work of an earlier job, which this one leaves for a later one. */
  shelved: Unpushed | null;
  /** Whether the unpushed work that it starts from was held back, as opposed to interrupted. */
  resumesFailure: boolean;

  /** What the agent is told about the task. It has passed the trust filter, and is dropped when the job ends. */
  briefing: string;
  /** The pictures in that text. */
  screenshots?: Attachment[];
  leftOut: string[];
  /** The comments that the issue had when the job began; null if it was closed or gone. */
  seenComments: string[] | null;
  feedback: Feedback | null;
  /** The files in conflict, when the agent has to finish merging the base. */
  conflicts: string[];

  attempts: number;
  report: Report | null;
  /** What the repair attempt said, once there has been one. */
  repair: string | null;
  verification: Verification | null;
  /** What the check before the push found in the whole branch. */
  change?: Change;
  denials: ExplainedDenial[];
  /** What the agent left uncommitted: the files that ralph committed, and those that it did not. */
  salvaged: string[];
  leftFiles: Left[];
  /** Counts against the job's deadline and budget. */
  spent: Spent;
  /** By earlier jobs on the branch, and not yet shown in a pull request. */
  spentBefore: Spent;
  /** Whether the pull request's body counts `spent` and `spentBefore`. */
  accounted: boolean;
}

export interface Spent {
  ms: number;
  usd: number;
}

export interface Unpushed {
  head: string;
  builtOn: string | null;
}

/** `repairOf` is the outcome that stands while an attempt repairs a failed verification. */
export type Stage =
  | { kind: "attempt"; repairOf: Outcome | null }
  | { kind: "running"; repairOf: Outcome | null }
  | { kind: "collect"; repairOf: Outcome | null; session: SessionResult }
  | { kind: "check"; outcome: Outcome }
  | { kind: "verify"; outcome: Outcome }
  | { kind: "push"; outcome: Outcome; push: boolean }
  | { kind: "announce"; outcome: Outcome }
  | { kind: "ended"; outcome: Outcome; link: string | null };

export type StageOf<Kind extends Stage["kind"]> = Extract<Stage, { kind: Kind }>;

export type StopCause =
  | "no-change"
  | "blocked"
  | "no-commits"
  | "uncommitted"
  | "timeout"
  | "idle"
  | "budget"
  | "crash"
  | "no-report"
  | "interruptions"
  | "conflict"
  | "diverged"
  | "verify";

export type Outcome =
  | { kind: "finished" }
  | { kind: "asked"; question: string; recommendation: string | null }
  | { kind: "stopped"; cause: StopCause; detail: string }
  /** An outgoing check found something, so the work stays in the mirror. */
  | { kind: "withheld"; findings: string[] }
  | { kind: "refused"; cause: string; fix: string; intended: Outcome }
  /** The owner moved on during the job. */
  | { kind: "withdrawn"; why: string }
  | { kind: "interrupted"; cause: AccountCause | "shutdown" }
  | { kind: "not-started"; detail: string };

export interface Verification {
  kind: "passed" | "failed" | "base-fails";
  command: string;
  sha: string;
  /** How it failed, such as "exit code 1"; empty if it passed. */
  how: string;
  output: string;
}

export function needsPush({ stage }: Job): boolean {
  return stage.kind === "attempt" || (stage.kind === "push" && stage.push);
}

/** Whether the mirror has work of this job that GitHub lacks. */
export function hasUnpushed(job: Job): boolean {
  return job.head !== (job.builtOn ?? job.base.sha);
}

export function hasUnpushedFailure(job: Job): boolean {
  return hasUnpushed(job) && verificationOf(job)?.kind === "failed";
}

/** The verification of the job's head. One of an earlier commit says nothing. */
export function verificationOf({ verification, head }: Job): Verification | null {
  return verification?.sha === head ? verification : null;
}

export function attemptId({ id, attempts }: Job): string {
  return `${id}-${attempts}`;
}

/** Where the mirror keeps a job's commits. */
export function keptRef(issue: number, name: string): string {
  return `refs/attempts/${issue}/${name}`;
}

export function addSpent(a: Spent, b: Spent): Spent {
  return { ms: a.ms + b.ms, usd: a.usd + b.usd };
}
