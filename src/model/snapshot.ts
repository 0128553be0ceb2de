import type { LabelNames, RepoConfig } from "../config/config.ts";
import type { Issue } from "../github/issues.ts";
import type { Repo } from "../github/poll.ts";
import type { Pull } from "../github/pulls.ts";
import type { Target } from "../github/references.ts";
import type { Login } from "../github/shapes.ts";
import type { Dependencies } from "../plan/parse-dependencies.ts";
import type { Setback } from "../store/backoffs.ts";
import type { Job } from "./job.ts";
import type { Trust } from "./trust.ts";

/** What one poll read. */
export interface Snapshot {
  now: number;
  /** In the order of the config. */
  repos: RepoSnapshot[];
  troubles: RepoTrouble[];
  /** What issues wait for, by `referenceKey`. */
  targets: ReadonlyMap<string, Awaited>;
}

/** `waitsFor` is what the target in its turn waits for. */
export type Awaited =
  { kind: "found"; target: Target; waitsFor: Dependencies["waitsFor"] } | { kind: "missing" } | { kind: "unreadable" };

/** A repo that was read, and whose login ralph has there. */
export interface Place {
  repo: Repo;
  config: RepoConfig;
  viewer: string;
  labels: LabelNames;
}

export interface RepoSnapshot extends Place {
  missingLabels: (keyof LabelNames)[];
  issues: IssueView[];
  /** Only ralph's own, and only open ones. */
  pulls: PullView[];
  trust: Trust;
  /** Who gave 👍 to each of ralph's open questions, by comment id. */
  thumbs: ReadonlyMap<string, Login[]>;
  /** Jobs that an earlier run left unfinished. */
  openJobs: Job[];
  /** Set while the repo as a whole is held. */
  setback: Setback | null;
  /** By issue number: when its last job was interrupted, or could not start. */
  interruptedAt: ReadonlyMap<number, number>;
}

export interface IssueView extends Issue {
  dependencies: Dependencies;
}

export interface PullView extends Pull {
  issue: number;
  /** Feedback ids and rounds that are dealt with, by the database or by ralph's posts. */
  handled: ReadonlySet<string>;
  ci: CiState;
  /** Since when the base has not moved. */
  baseQuietSince: number;
}

export interface CiFailure {
  name: string;
  /** The end of its log, or its summary. */
  output: string;
  /** Set when `output` is no log. A summary can read the same whatever went wrong. */
  lacksLog?: true;
}

export type CiState =
  | { kind: "fine" }
  /** `names` have failed. The wait is for `running`, or else for the base's checks, and lasts `patienceMs` at most. */
  | { kind: "pending"; names: string[]; running: string[]; patienceMs: number }
  | { kind: "unreadable" }
  | { kind: "base-fails"; names: string[] }
  /** It fails as the base did when CI ran, and the base no longer does. */
  | { kind: "base-mended"; names: string[] }
  /** `unfinished` are checks that are no longer waited for. */
  | { kind: "failed"; failures: CiFailure[]; signature: string; unfinished?: string[] };

export interface RepoTrouble {
  repo: string;
  /** Also true when it is not known. */
  isPrivate: boolean;
  reason: "repo-missing" | "repo-archived" | "repo-unusable" | "repo-unreadable";
  detail: string;
}
