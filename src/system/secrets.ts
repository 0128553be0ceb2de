/** Shorter values are too likely to be ordinary words. */
const SHORTEST_SECRET = 8;

/** The tokens ralph knows, so that none of them reaches a log, a commit or a post. */
export class Secrets {
  readonly #values = new Set<string>();
  /** What a secret is replaced with. */
  readonly mark: string;

  constructor(mark = "[redacted]") {
    this.mark = mark;
  }

  add(...values: (string | null | undefined)[]): void {
    for (const value of values) if (value && value.length >= SHORTEST_SECRET) this.#values.add(value);
  }

  /** Longest first, so that a secret which contains another is replaced whole. */
  list(): string[] {
    return [...this.#values].sort((a, b) => b.length - a.length);
  }

  foundIn(text: string): boolean {
    return this.list().some((value) => text.includes(value));
  }

  redact(text: string): string {
    return this.list().reduce((rest, value) => rest.replaceAll(value, this.mark), text);
  }
}
