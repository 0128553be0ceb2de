// The stand-in's state. It is plain and mutable, so that a test can arrange what no route can.
import type { Delay } from "./later.ts";

export type Identity = { id: number; nodeId: string };
export type User = Identity & {
  kind: "user";
  login: string;
  type: "User" | "Bot" | "Organization";
  deleted: boolean;
  /** An address that the user has told GitHub to keep out of their pushes. */
  privateEmail?: string;
};
export type Role = "none" | "read" | "triage" | "write" | "maintain" | "admin";
export type Permission = "actions=write" | "administration=read" | "pull_requests=write";
/** `lacks` lists permissions that were not granted to the token. */
export type Token = { scopes: string[]; fineGrained: boolean; lacks: Permission[]; revoked: boolean };
/** `byPerson` tells a test's own doings from those of a program that holds the same user's token. */
export type Caller = { user: User; token: Token; byPerson: boolean };

export type Rule = "creation" | "update" | "deletion" | "non_fast_forward" | "pull_request" | "required_signatures";
/** Classic branch protection. `pattern` is a branch's name, in which `*` stands for anything but a slash. */
export type Protection = { pattern: string; requiresSignatures: boolean; isAdminEnforced: boolean };

export type Repo = Identity & {
  kind: "repo";
  owner: User;
  name: string;
  formerNames: string[];
  description: string | null;
  /** The bare repository. */
  dir: string;
  /** Branches and tags, by full ref name. */
  refs: Map<string, string>;
  defaultBranch: string;
  parent: Repo | null;
  roles: Map<User, Role>;
  private: boolean;
  archived: boolean;
  hasIssues: boolean;
  hasPullRequests: boolean;
  draftsSupported: boolean;
  autoClose: boolean;
  /** The setting "Allow GitHub Actions to create and approve pull requests". */
  actionsMayOpenPulls: boolean;
  /** Applies to the full ref names that match, and never to a person. Without `rules`, it bars every push. */
  ruleset: { refs: RegExp; rules?: Rule[]; violation?: string; bypassedBy?: User[] } | null;
  protections: Protection[];
  labels: Label[];
  /** Issues and pull requests, which share their numbers. */
  issues: Issue[];
  statuses: Status[];
  checkRuns: CheckRun[];
  workflowRuns: WorkflowRun[];
  workflows: Workflow[];
  /** While this is set, a pull request keeps its old head after a push: for the delay, or until it is released. */
  headLag: { delay?: Delay } | null;
  createdAt: string;
  pushedAt: string;
};

export type Label = Identity & { kind: "label"; repo: Repo; name: string; color: string; description: string | null };
export type Reaction = Identity & { user: User; content: string; createdAt: string };
export type Edit = Identity & { editor: User; body: string | null; editedAt: string };

export type Post = Identity & {
  author: User;
  body: string;
  createdAt: string;
  updatedAt: string;
  /** Oldest first. Once edited, the first entry is the original text. */
  edits: Edit[];
  reactions: Reaction[];
  minimizedReason: string | null;
};

export type CloseReason = "completed" | "not_planned" | "duplicate";
export type Issue = Post & {
  kind: "issue";
  repo: Repo;
  number: number;
  title: string;
  state: "open" | "closed";
  stateReason: CloseReason | "reopened" | null;
  closedAt: string | null;
  locked: boolean;
  pin: (Identity & { by: User }) | null;
  labels: Label[];
  /** What listings show while they lag behind `labels`. */
  listedLabels: Label[] | null;
  comments: Comment[];
  timeline: TimelineEvent[];
  /** What is shown while the timeline trails the issue. */
  shownTimeline: TimelineEvent[] | null;
  blockedBy: Issue[];
  parent: Issue | null;
  subIssues: Issue[];
  duplicateOf: Issue | null;
  gone: { kind: "deleted" } | { kind: "transferred"; to: Issue } | null;
  pull: PullDetails | null;
};
export type Comment = Post & { kind: "comment"; issue: Issue };

export type Happening =
  | { type: "LabeledEvent" | "UnlabeledEvent"; label: Label }
  | { type: "RenamedTitleEvent"; previousTitle: string; currentTitle: string }
  | { type: "ClosedEvent"; reason: CloseReason | null; closer: Issue | string | null; duplicateOf: Issue | null }
  | { type: "ReopenedEvent" | "ReadyForReviewEvent" | "ConvertToDraftEvent" }
  | { type: "AutoMergeEnabledEvent" | "AutoSquashEnabledEvent" | "AutoRebaseEnabledEvent" | "AutoMergeDisabledEvent" }
  | { type: "AddedToMergeQueueEvent" | "RemovedFromMergeQueueEvent" }
  | { type: "CrossReferencedEvent"; source: Issue }
  | { type: "MergedEvent"; sha: string; branch: string }
  | { type: "HeadRefForcePushedEvent"; before: string; after: string }
  | { type: "IssueComment"; comment: Comment }
  | { type: "PullRequestReview"; review: Review };
export type TimelineEvent = Identity & Happening & { actor: User; createdAt: string };

export type MergeMethod = "merge" | "squash" | "rebase";
export type PullDetails = {
  headRepo: Repo;
  headRef: string;
  headSha: string;
  /** What the pushes that the pull request does not show yet will do to it, oldest first. */
  lateMoves: (() => void)[];
  baseRef: string;
  /** As on GitHub, this is the base when the head last moved, not the base's tip. */
  baseSha: string;
  draft: boolean;
  merge: { at: string; by: User; sha: string } | null;
  autoMerge: { by: Caller; at: string; method: MergeMethod } | null;
  queueEntry: (Identity & { at: string }) | null;
  mergeCheck: { tips: string; askedIn: number } | null;
  requestedReviewers: User[];
  reviews: Review[];
  reviewComments: ReviewComment[];
};
export type Pull = Issue & { pull: PullDetails };

export type Review = Post & {
  kind: "review";
  issue: Pull;
  state: "PENDING" | "COMMENTED" | "APPROVED" | "CHANGES_REQUESTED" | "DISMISSED";
  sha: string;
  submittedAt: string | null;
};
export type Thread = Identity & {
  kind: "thread";
  issue: Pull;
  path: string;
  sha: string;
  side: "LEFT" | "RIGHT";
  /** Null for a comment on a whole file. */
  line: number | null;
  startLine: number | null;
  position: number;
  diffHunk: string;
  resolvedBy: User | null;
};
export type ReviewComment = Post & {
  kind: "review-comment";
  issue: Pull;
  review: Review;
  thread: Thread;
  replyTo: ReviewComment | null;
};

export type Status = Identity & {
  sha: string;
  context: string;
  state: "pending" | "success" | "failure" | "error";
  description: string | null;
  targetUrl: string | null;
  creator: User;
  createdAt: string;
};
export type Conclusion =
  | "success"
  | "failure"
  | "neutral"
  | "skipped"
  | "cancelled"
  | "timed_out"
  | "action_required"
  | "startup_failure"
  | "stale";
/** An Actions job is a check run with a `job`. */
export type CheckRun = Identity & {
  repo: Repo;
  sha: string;
  name: string;
  status: "queued" | "in_progress" | "completed";
  conclusion: Conclusion | null;
  output: { title?: string; summary?: string; text?: string };
  detailsUrl: string | null;
  createdAt: string;
  completedAt: string | null;
  /** The messages, each at the level `failure`. */
  annotations: string[];
  job: JobDetails | null;
};
type JobDetails = {
  run: WorkflowRun;
  attempt: number;
  log: string | null;
  /** False if it ended without a runner, and so has no steps and no log. */
  started: boolean;
  /** A re-run has taken its place. */
  replaced: boolean;
};
export type Job = CheckRun & { job: JobDetails };
export type Step = Pick<CheckRun, "name" | "status" | "conclusion"> & { number: number };
export type Trigger = Pick<WorkflowRun, "sha" | "branch" | "event">;
export type Workflow = { trigger: (trigger: Trigger) => void; rerun: (run: WorkflowRun) => void };
export type WorkflowRun = Identity & {
  repo: Repo;
  sha: string;
  name: string;
  event: string;
  branch: string | null;
  attempt: number;
  /** Those of the latest attempt. */
  jobs: Job[];
  createdAt: string;
};

export type RefMove = {
  repo: string;
  ref: string;
  from: string | null;
  to: string | null;
  forced: boolean;
  login: string;
  byPerson: boolean;
  via: "push" | "merge" | "api";
};

export type Node = User | Repo | Label | Issue | Comment | Review | Thread | ReviewComment;
