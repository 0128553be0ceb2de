import type { ScheduleConfig } from "../config/config.ts";
import type { Feedback } from "./feedback.ts";
import type { Job } from "./job.ts";
import type { Parking } from "./labels.ts";
import type { IssueView, PullView, RepoSnapshot, RepoTrouble } from "./snapshot.ts";

export interface Plan {
  queue: Task[];
  holds: Hold[];
}

export interface Policy {
  schedule: ScheduleConfig;
  /** Null while the window is open. */
  window: { opensAt: number | null } | null;
  /** With --now, the time before which waiting periods that began do not count. */
  skipWaitsBefore: number | null;
  /** How long after the owner's last comment on a pull request to wait for more. */
  burstMs: number;
}

/** What a task or a hold is about. `number` is the pull request's for a revision, and otherwise the issue's. */
export interface Candidate {
  place: RepoSnapshot;
  number: number;
  title: string;
  url: string;
}

export type Work =
  | {
      kind: "implement";
      issue: IssueView;
      /** The id of the `ready` event or of the answer that this job acts on. */
      trigger: string;
      /** How a parked issue was released; null for a new one. */
      release: "reply" | "thumbs-up" | "ready" | null;
      /** The owner released a question without words, which accepts its recommendation. */
      accepts: boolean;
    }
  | { kind: "revise"; pull: PullView; feedback: Feedback }
  /** The job's posts are there, but a crash kept its labels from following. */
  | { kind: "relabel"; issue: IssueView; parks: Parking }
  | { kind: "resume"; job: Job };

export type Task = Candidate & Work;

export type HoldReason =
  | RepoTrouble["reason"]
  | "repo-failing"
  | "job-failing"
  | "backlog"
  | "needs-decision"
  | "needs-attention"
  | "untrusted-labeller"
  | "untrusted-edit"
  | "trust-unknown"
  | "pull-merged"
  | "pull-closed"
  | "dependency-open"
  | "dependency-not-planned"
  | "dependency-unmerged"
  | "dependency-missing"
  | "dependency-cycle"
  | "dependency-unclear"
  | "dependency-unreadable"
  | "window"
  | "max-open-prs"
  | "auto-merge"
  | "mergeable-unknown"
  | "base-settling"
  | "more-comments"
  | "conflict-unresolved"
  | "conflict-cap"
  | "collides"
  | "copilot-cap"
  | "ci-pending"
  | "ci-unreadable"
  | "ci-base-fails"
  | "ci-repeats"
  | "ci-cap"
  | "gate"
  | "paused";

/** `detail` is Markdown of ralph's own, with anyone else's words in inline code. */
export interface Reason {
  reason: HoldReason;
  detail: string;
}

export interface Hold extends Reason {
  repo: string;
  isPrivate: boolean;
  /** Null when the whole repo is held. */
  number: number | null;
  title: string;
  url: string | null;
}

export function isReason(verdict: Work | Reason): verdict is Reason {
  return "reason" in verdict;
}

export function holdOf({ place, number, title, url }: Candidate, reason: Reason): Hold {
  return { repo: place.repo.name, isPrivate: place.repo.isPrivate, number, title, url, ...reason };
}

export function issueOf(work: Work): number {
  if (work.kind === "revise") return work.pull.issue;
  return work.kind === "resume" ? work.job.issue : work.issue.number;
}

/** The owner's own comments and answers may use `usage.feedback_points`. Null if no agent will start. */
export function purposeOf(work: Work): "new" | "feedback" | null {
  switch (work.kind) {
    case "implement":
      return work.release === "reply" || work.release === "thumbs-up" ? "feedback" : "new";
    case "revise":
      return work.feedback.fromOwner ? "feedback" : "new";
    case "relabel":
      return null;
    case "resume":
      return work.job.stage.kind === "attempt" ? work.job.purpose : null;
  }
}
