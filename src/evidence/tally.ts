/** Things that can each be claimed once, so that one added line excuses only one removed line. */
export class Tally {
  readonly #left = new Map<string, number>();

  constructor(items: readonly string[]) {
    for (const item of items) this.#left.set(item, (this.#left.get(item) ?? 0) + 1);
  }

  take(item: string): boolean {
    const left = this.#left.get(item) ?? 0;
    if (left > 0) this.#left.set(item, left - 1);
    return left > 0;
  }
}
