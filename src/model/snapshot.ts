import type { LabelNames, RepoConfig } from "../config/config.ts";
import type { Reference } from "../config/repo-name.ts";
import type { Issue } from "../github/issues.ts";
import type { Repo } from "../github/poll.ts";
import type { Pull } from "../github/pulls.ts";
import type { IssueOrPull } from "../github/references.ts";
import type { Login } from "../github/shapes.ts";
import type { CiState } from "./feedback.ts";
import type { Backoff, Job } from "./job.ts";
import type { StackMember } from "./stack.ts";
import type { Trust } from "./trust.ts";
import type { Viewer } from "./viewer.ts";

/** What one poll read. */
export interface Snapshot {
  now: number;
  /** In the order of the config. */
  repos: RepoSnapshot[];
  troubles: RepoTrouble[];
  /** What issues wait for, by `referenceKey`. */
  awaited: ReadonlyMap<string, Awaited>;
}

/** `waitsFor` is what the target in its turn waits for. `partialPulls` are its merged pull requests that did only part of it. */
export type Awaited =
  | { kind: "found"; dependency: IssueOrPull; waitsFor: Dependencies["waitsFor"]; partialPulls: number[] }
  | { kind: "missing" }
  | { kind: "unreadable" };

/** A repo of the config, as GitHub shows it. */
export interface RepoRef extends Repo {
  config: RepoConfig;

  viewer: Viewer;
  /** As the repo spells them. */
  labels: LabelNames;
}

export interface RepoSnapshot extends RepoRef {
  missingLabels: (keyof LabelNames)[];
  issues: IssueView[];
  /** Only ralph's own, and only open ones. */
  pulls: PullView[];
  /** The merged and closed members of its stacks. */
  endedPulls: StackMember[];
  /** Issues, and pull requests of ralph's, that are listed but could not be read. */
  unreadable: Unreadable[];
  trust: Trust;
  /** Who gave 👍 to each of ralph's open questions, by comment id. */
  thumbs: ReadonlyMap<string, Login[]>;
  /** Jobs that an earlier run left unfinished. One that the owner has withdrawn since is at the stage `ended`. */
  openJobs: Job[];
  /** Set while the repo as a whole is held. */
  backoff: Backoff | null;
  /** By issue number: set after a task failed before it had a job. */
  issueBackoffs: ReadonlyMap<number, Backoff>;
  /** For each push that GitHub refused for a reason that holds for the whole repo, the job that will try it again. */
  probes: Job[];
  /** By issue number: when its last job was interrupted, or could not start. */
  interruptedAt: ReadonlyMap<number, number>;
}

export interface IssueView extends Issue {
  /** Empty unless a trusted person approved the body. */
  dependencies: Dependencies;
  /** The body's `visibleText`, if it is approved. */
  visible?: string;
}

export interface PullView extends Pull {
  issue: number;
  /** Feedback ids and rounds that are dealt with, by the database or by ralph's posts. */
  handled: ReadonlySet<string>;
  ci: CiState;
  /** Whether it holds commits that were force-pushed off its base. */
  holdsRemovedCommits: boolean | null;
  /** Since when the base has not moved. */
  baseQuietSince: number;
  /** Since when GitHub has shown an older commit than `head`, which is then the branch's tip. Null if it does not. */
  headLateSince: number | null;
}

export interface Unreadable {
  number: number;
  /** For a pull request, the issue that it is for. */
  issue: number;
  /** Plain text. */
  error: string;
}

export interface RepoTrouble {
  repo: string;
  /** Also true when it is not known. */
  isPrivate: boolean;
  reason: "repo-missing" | "repo-archived" | "repo-unusable" | "repo-unreadable";
  /** What is wrong, followed by `fix` if there is one. Markdown that is safe to post. */
  detail: string;
  /** Null for what may pass by itself, such as an outage. */
  fix: string | null;
}

export interface Dependencies {
  waitsFor: Reference[];
  /** The issues that its task list stands for. */
  listed?: Reference[] | undefined;
  /** A line that says it waits for something, but not for which issue. */
  unclear: string | null;
  /** Why the body could not be read, as the rest of a sentence that starts with "Its text". */
  overLimit?: string | undefined;
}
