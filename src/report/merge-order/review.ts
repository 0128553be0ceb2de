import type { Change } from "../../evidence/read-changes.ts";
import type { Branch, Collisions } from "./collisions.ts";
import type { Together } from "./together.ts";

/** An open pull request of ralph's, as GitHub shows it. */
export interface OpenPull extends Branch {
  title: string;
  url: string;
  /** Whether ralph's `verify` passed on this very head. */
  verified: boolean;
  checks: "green" | "red" | "pending" | "none" | "unreadable";
  /** Why it should not be merged yet, if there is a reason that git cannot see. Markdown that is safe to post. */
  blocker: string | null;
}

/** What git says about the pull requests into one base. It holds for as long as no commit changes. */
export interface Survey {
  base: string;
  changes: Change[];
  collisions: Collisions;
}

/** The last run of `verify` on a combination. It may be older than the survey. */
export interface Verdict {
  base: string;
  /** When the oldest of its pull requests was opened. Earlier versions did not store it. */
  since?: number;
  together: Together;
}

export interface ReviewItem extends OpenPull {
  group: "quick" | "care" | "wait";
  change: Change;
  /** Why it is not a quick merge, apart from its flags. Markdown that is safe to post. */
  reasons: string[];
  collidesWith: { number: number; files: string[] }[];
}

/** The plan for one base of one repo. `items` that do not wait are in the order in which they merge cleanly. */
export interface RepoReview {
  repo: string;
  url: string;
  isPrivate: boolean;
  /** The base's name, given only when the repo's pull requests go into more than one. */
  into: string | null;
  items: ReviewItem[];
  hotFiles: { path: string; numbers: number[] }[];
  /** What is known of merging the whole order. `failures` is `verify`'s output, by what caused it. */
  together: { kind: "passed" | "base-fails" | "unknown"; failures: { numbers: number[]; output: string }[] };
}

export interface Question {
  repo: string;
  isPrivate: boolean;
  number: number;
  title: string;
  /** The comment to answer. */
  url: string;
  /** Plain text. */
  text: string;
}

export interface Review {
  questions: Question[];
  repos: RepoReview[];
  /** Repos whose plan could not be made, with the reason as plain text. */
  failures: { repo: string; isPrivate: boolean; error: string }[];
}
