/** A wait on the stand-in's own clock, or for so many reads through the API by a program. */
export type Delay = { seconds: number } | { reads: number };

/** What GitHub does in the background. No timer runs: whatever is due happens just before the next request. */
export class Later {
  readonly #tasks = new Set<{ at: number; afterReads: number; run: () => void }>();
  readonly #now: () => number;
  #reads = 0;
  /** While a task runs, the time at which it was due. The delay of a task that it adds counts from then. */
  #dueAt: number | undefined;

  constructor(now: () => number) {
    this.#now = now;
  }

  /** Without a delay, nothing happens until the test says so. */
  add(delay: Delay | undefined, run: () => void): void {
    if (!delay) return;
    const at = "seconds" in delay ? (this.#dueAt ?? this.#now()) + delay.seconds * 1000 : undefined;
    const afterReads = "reads" in delay ? this.#reads + delay.reads : 0;
    this.#tasks.add({ at: at ?? Number.NEGATIVE_INFINITY, afterReads, run });
  }

  beforeRequest(isRead: boolean): void {
    for (const task of this.#tasks) {
      if (task.at > this.#now() || task.afterReads > this.#reads) continue;
      this.#tasks.delete(task);
      this.#dueAt = Number.isFinite(task.at) ? task.at : undefined;
      task.run();
      this.#dueAt = undefined;
    }
    if (isRead) this.#reads++;
  }
}
