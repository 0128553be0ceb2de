import { join } from "node:path";
import { type Git, GitError } from "../git/run-git.ts";
import type { Secrets } from "../process/secrets.ts";
import { type Change, type DirtySnapshot, readStatus } from "../workspace/changes.ts";
import { commitChanges, type Left, sortChanges } from "../workspace/salvage.ts";
import { LARGEST_SALVAGED_BYTES } from "../workspace/salvage-rules.ts";
import { readRegularFile } from "../workspace/untrusted-files.ts";
import type { Emit } from "./events.ts";
import { renderCommitMessage } from "./render-commit-message.ts";
import { listCommitted, listTouched, readSurvey, type Survey } from "./survey.ts";
import type { Checkout, Task } from "./task.ts";

/** Tells the agent's changes from the person's: to see progress, and to commit only the former. */
export class WorkTracker {
  readonly #checkout: Checkout;
  readonly #task: Task;
  /** The person's uncommitted edits. */
  readonly #theirs: DirtySnapshot = {};
  #last: Survey = { head: null, dirty: {}, litter: new Set() };

  constructor(checkout: Checkout, task: Task) {
    this.#checkout = checkout;
    this.#task = task;
  }

  /** Puts all that changed since the last look down to the person. For the start, and after each hold. */
  async noteTheirEdits(): Promise<void> {
    const now = await readSurvey(this.#checkout);
    const own = this.#task.ownFiles?.() ?? [];
    for (const path of listTouched(this.#last, now)) {
      const print = now.dirty[path];
      if (print === undefined) delete this.#theirs[path];
      else if (!own.includes(join(this.#checkout.tree, path))) this.#theirs[path] = print;
    }
    this.#last = now;
  }

  /** Whether anything but notes and litter changed since the last look. */
  async madeProgress(): Promise<boolean> {
    const [before, after] = [this.#last, await readSurvey(this.#checkout)];
    this.#last = after;
    const committed = await listCommitted(this.#checkout.git, before, after);
    for (const path of committed) if (!Object.hasOwn(after.dirty, path)) delete this.#theirs[path];
    const touched = listTouched(before, after).filter((path) => !before.litter.has(path) && !after.litter.has(path));
    return [...committed, ...touched].some((path) => !this.#task.isBookkeeping(join(this.#checkout.tree, path)));
  }

  /** Commits what is safe to commit, and returns the commit. If git refuses, the work stays where it is. */
  async commit(finalText: string, secrets: Secrets, emit: Emit): Promise<string | null> {
    const { git } = this.#checkout;
    if (!git) return null;
    try {
      const { head, changes } = await readStatus(git);
      const { safe, left } = await this.#sort(git, changes, secrets);
      for (const { path, reason } of left) emit({ kind: "warning", text: `Not committed: ${path} (${reason}).` });
      const message = renderCommitMessage(finalText, safe);
      const { sha } = await commitChanges(git, { head, changes: safe, message });
      if (sha) emit({ kind: "committed", sha, subject: message.split("\n", 1)[0] ?? "" });
      return sha;
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      emit({ kind: "warning", text: `The changes stay uncommitted: ${error.message}` });
      return null;
    }
  }

  async #sort(git: Git, changes: Change[], secrets: Secrets): Promise<{ safe: Change[]; left: Left[] }> {
    const { tree } = this.#checkout;
    const { safe, left } = await sortChanges(git, changes, { tree, before: this.#theirs, changedAgain: "leave" });
    const leaking = safe.filter(({ path }) =>
      secrets.foundIn(readRegularFile(tree, path, LARGEST_SALVAGED_BYTES)?.toString("latin1") ?? ""),
    );
    return {
      safe: safe.filter((change) => !leaking.includes(change)),
      left: [...left, ...leaking.map(({ path }) => ({ path, reason: "it holds one of your tokens" }))],
    };
  }
}
