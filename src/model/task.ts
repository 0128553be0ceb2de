import { issueOfBranch } from "./branch-names.ts";
import type { Choices } from "./choices.ts";
import { type Feedback, isMergeOnly } from "./feedback.ts";
import type { Hold, Reason } from "./hold.ts";
import type { Job, JobSettings, Purpose } from "./job.ts";
import type { Parking } from "./labels.ts";
import type { Part } from "./proposal.ts";
import type { IssueView, PullView, RepoSnapshot } from "./snapshot.ts";
import type { StackMember } from "./stack.ts";

export interface Plan {
  queue: Task[];
  holds: Hold[];
}

/** What a task or a hold is about. `number` is the pull request's for a revision, and otherwise the issue's. */
export interface Candidate {
  repo: RepoSnapshot;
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
      /** What the owner has accepted by releasing a question with no words of their own. */
      accepts: "recommendation" | "plan" | false;
      /** The unmerged pull requests that it starts from, the lowest first. */
      buildsOn?: PullView[];
    }
  /** The owner wants the issue built again, and its pull request holds commits that they have dropped. */
  | { kind: "replace"; issue: IssueView; pull: PullView }
  /** `upper` was merged before the pull requests `lowers`, which it built on. */
  | { kind: "contained"; upper: StackMember; lowers: number[] }
  /** The owner has accepted the split in the comment `proposal`. */
  | { kind: "split"; issue: IssueView; trigger: string; proposal: string; parts: Part[] }
  /** The last part of that split is closed. `undone` are those that were closed without being done. */
  | { kind: "end-split"; issue: IssueView; proposal: string; undone: number[] }
  | { kind: "revise"; pull: PullView; feedback: Feedback }
  /** The job's posts are there, but a crash kept its labels from following. */
  | { kind: "relabel"; issue: IssueView; parks: Parking }
  /** What ralph gave the pull request `needs-attention` for has gone. */
  | { kind: "unpark"; pull: PullView }
  /** With `whyNoSession`, the job goes on without its second look or its fix. That is Markdown, safe to post. */
  | { kind: "resume"; job: Job; whyNoSession?: string };

export type Task = Candidate & Work & { settings: JobSettings; choices: Choices };
/** A task that begins a job. */
export type NewTask = Extract<Task, { kind: "implement" | "revise" }>;

export function isReason(verdict: object): verdict is Reason {
  return "reason" in verdict;
}

export function holdOf({ repo, number, title, url }: Candidate, reason: Reason): Hold {
  return { repo: repo.name, isPrivate: repo.isPrivate, number, title, url, ...reason };
}

export function issueOf(work: Work): number {
  if (work.kind === "revise" || work.kind === "unpark") return work.pull.issue;
  if (work.kind === "contained") return issueOfBranch(work.upper.branch) ?? 0;
  return work.kind === "resume" ? work.job.spec.issue : work.issue.number;
}

/** A resumed job goes by its own kind. */
export function kindOf(work: Work): "implement" | "revise" | "relabel" | "split" | "stack" {
  if (work.kind === "replace" || work.kind === "contained") return "stack";
  if (work.kind === "unpark") return "relabel";
  if (work.kind === "end-split") return "split";
  return work.kind === "resume" ? work.job.spec.kind : work.kind;
}

/** Whether it is a few writes to GitHub, with no job and no workspace. */
export function isChore(work: Work): work is Exclude<Work, { kind: "implement" | "revise" | "resume" }> {
  return work.kind !== "implement" && work.kind !== "revise" && work.kind !== "resume";
}

/** A revision that has only a merge to make, left to git alone. Any other task stays as it is. */
export function asGitOnly(task: Task): Task {
  if (task.kind !== "revise" || !task.feedback.conflict || !isMergeOnly(task.feedback)) return task;
  return { ...task, feedback: { ...task.feedback, conflict: { ...task.feedback.conflict, isGitOnly: true } } };
}

/** The owner's own comments and answers may use `usage.feedback_points`. Null if no agent will start. */
export function purposeOf(work: Work): Purpose | null {
  if (isChore(work)) return null;
  switch (work.kind) {
    case "implement":
      return work.release === "reply" || work.release === "thumbs-up" ? "feedback" : "new";
    case "revise":
      if (work.pull.holdsRemovedCommits || work.feedback.conflict?.isGitOnly) return null;
      return work.feedback.fromOwner ? "feedback" : "new";
    case "resume":
      return work.job.stage.kind === "attempt" && !work.whyNoSession ? work.job.spec.purpose : null;
  }
}
