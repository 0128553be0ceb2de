import { join } from "node:path";
import type { Secrets } from "../system/secrets.ts";
import type { DirtySnapshot } from "../workspace/changes.ts";
import { type AutoCommit, autoCommit } from "./auto-commit.ts";
import { type CheckoutState, listCommitted, listTouched, readCheckoutState } from "./checkout-state.ts";
import type { Emit } from "./core/events.ts";
import type { Checkout, Task } from "./core/task.ts";

/** Tells the agent's changes from the person's: to see progress, and to commit only the former. */
export class WorkTracker {
  readonly #checkout: Checkout;
  readonly #task: Task;
  /** The person's uncommitted edits. */
  readonly #theirs: DirtySnapshot = {};
  /** What `--verify` wrote, in files that nobody else had changed. */
  readonly #byproducts: DirtySnapshot = {};
  #last: CheckoutState = { head: null, dirty: {}, litter: new Set() };

  constructor(checkout: Checkout, task: Task) {
    this.#checkout = checkout;
    this.#task = task;
  }

  /** Puts all that changed since the last look down to the person. For the start, and after each hold. */
  async noteTheirEdits(): Promise<void> {
    const now = await readCheckoutState(this.#checkout);
    const own = this.#task.ownFiles?.() ?? [];
    for (const path of listTouched(this.#last, now)) {
      const print = now.dirty[path];
      if (print === undefined || print === this.#byproducts[path]) delete this.#theirs[path];
      else if (!own.includes(join(this.#checkout.tree, path))) this.#theirs[path] = print;
    }
    this.#last = now;
  }

  /** For just before `--verify`. Returns the function that puts what has changed since down to that command. */
  async watchVerify(): Promise<() => Promise<void>> {
    const before = await readCheckoutState(this.#checkout);
    return async () => {
      const after = await readCheckoutState(this.#checkout);
      for (const [path, print] of Object.entries(after.dirty)) {
        // A file that the agent changed first stays the agent's: the command may be a formatter.
        const wasUnclaimed = !Object.hasOwn(before.dirty, path) || before.dirty[path] === this.#byproducts[path];
        if (wasUnclaimed) this.#byproducts[path] = print;
      }
    };
  }

  /** The person's uncommitted files, without logs, build output and the like. */
  listTheirs(): string[] {
    return Object.keys(this.#theirs).filter((path) => !this.#last.litter.has(path));
  }

  /** Whether anything but notes and litter changed since the last look. */
  async madeProgress(): Promise<boolean> {
    const [before, after] = [this.#last, await readCheckoutState(this.#checkout)];
    this.#last = after;
    const committed = await listCommitted(this.#checkout.git, before, after);
    for (const path of committed) if (!Object.hasOwn(after.dirty, path)) delete this.#theirs[path];
    const touched = listTouched(before, after).filter((path) => !before.litter.has(path) && !after.litter.has(path));
    return [...committed, ...touched].some((path) => !this.#task.isBookkeeping(join(this.#checkout.tree, path)));
  }

  /** Commits what the agent left, and nothing of the person's or of `--verify`. */
  commit(finalText: string, secrets: Secrets, emit: Emit): Promise<AutoCommit> {
    return autoCommit(this.#checkout, { theirs: this.#theirs, byproducts: this.#byproducts, finalText, secrets, emit });
  }
}
