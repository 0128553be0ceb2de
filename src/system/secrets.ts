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

// A key has a body. Code and docs that only name the header are not secrets.
const KEY_START = /-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----[\s\S]{0,200}?([A-Za-z0-9+/]{48,})/g;
const WHOLE_KEY = new RegExp(`${KEY_START.source}[\\s\\S]*?(?:-----END [A-Z0-9 ]{0,50}-----|$)`, "g");

export function findSecretInText(text: string, secrets: Secrets): "token" | "private-key" | null {
  if (secrets.foundIn(text)) return "token";
  return listPrivateKeys(text).length > 0 ? "private-key" : null;
}

/** The text without its known tokens and private keys. A key with no end line takes the rest of the text along. */
export function withholdSecrets(text: string, secrets: Secrets): string {
  return secrets.redact(text.replace(WHOLE_KEY, "[private key withheld]"));
}

/** The private keys in a text, each as the letters and digits of its body, whatever the line endings. */
export function listPrivateKeys(text: string): string[] {
  return [...text.matchAll(WHOLE_KEY)].map(([key]) =>
    key
      .slice(0, 4096)
      .replace(/[^A-Za-z0-9]/g, "")
      .slice(0, 400),
  );
}
