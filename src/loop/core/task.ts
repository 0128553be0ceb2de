import type { Git } from "../../git/run-git.ts";
import type { Signal } from "./signal.ts";

/** What the person gave the loop. `path` is absolute. */
export type TaskSource = { kind: "text"; text: string } | { kind: "file"; path: string };

export interface Checkout {
  /** Where the agent runs. */
  cwd: string;
  /** The top of the repository, or `cwd` outside one. */
  tree: string;
  /** Runs at the top, with the person's own config and hooks. Null outside a repository. */
  git: Git | null;
}

export interface Story {
  id: string;
  title: string;
  /** "current" is the open story that comes next. */
  state: "done" | "current" | "open";
}

export interface Verdict {
  /** All the work is done, as far as the task can tell. `--verify` still has to pass. */
  complete: boolean;
  /** Run `--verify` although the task is not complete, as when one story was just marked done. */
  verify?: boolean;
  /** For the person. */
  warnings?: string[];
}

/**
 * The work that a loop does. Making one reads and checks its files, and changes nothing.
 * The engine calls `prepare`, `judge(null)`, and then for each iteration `prompt`, the agent, `judge`, `--verify`,
 * `verifyFailed` if it did, and the auto-commit. It judges failed and interrupted iterations too, with no signal.
 */
export interface Task {
  /** The branch that `prepare` switches to, if the task names one. */
  readonly branch?: string | null;
  /** Gets the checkout ready, and returns warnings for the person. What it leaves uncommitted counts as theirs. */
  prepare(checkout: Checkout): Promise<string[]>;
  /** The next iteration's prompt. */
  prompt(): string;
  /** What the agent must know and the prompt does not say. It is added to the system prompt. */
  note?(): string | null;
  judge(signal: Signal | null): Promise<Verdict>;
  /** `--verify` failed after the latest verdict. The engine itself shows the output to the next iteration. */
  verifyFailed(output: string): Promise<void>;
  /** Whether a change to this file (an absolute path) is only note-taking, and so no progress. */
  isBookkeeping(path: string): boolean;
  /** Files (absolute paths) that the auto-commit may take even if they were uncommitted when the loop began. */
  ownFiles?(): string[];
  /** As of the latest verdict. Empty if the task has none. */
  stories(): Story[];
}
