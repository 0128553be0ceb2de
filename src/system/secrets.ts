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
// A line of ======= alone is not counted: it also underlines a Markdown heading.
const CONFLICT_MARKER = /^(?:<{7}|>{7})(?: .*)?$/gm;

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

export function listConflictMarkers(text: string): string[] {
  return text.slice(0, 8000).includes("\0") ? [] : (text.match(CONFLICT_MARKER) ?? []);
}

/** The items of `now` that `before` does not account for, counting repeats. */
export function addedItems(now: string[], before: string[]): string[] {
  const known = new Map<string, number>();
  for (const item of before) known.set(item, (known.get(item) ?? 0) + 1);
  return now.filter((item) => {
    const left = known.get(item) ?? 0;
    known.set(item, left - 1);
    return left <= 0;
  });
}

const SECRET_NAME = /secret|token|passw|passphrase|(?<![a-z])pass(?![a-z])|pwd|credential|auth(?!or)|key|dsn|salt/i;
/** Names of what goes with a secret, and is none. */
const COMPANION_NAME = /[_.-](id|name|type|header|email|host|user(name)?|file|path|dir|prefix|ttl)$/i;
const ASSIGNMENT = /([\w.-]{1,80})["']?[ \t]*[=:][ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|([^\s"',;]+))/g;

/** The values in a .env, .npmrc, .netrc, JSON, TOML or YAML file that look like secrets and not like settings. */
export function parseSecretValues(file: string, notSecret: readonly string[] = []): string[] {
  const isExempt = (line: string): boolean =>
    notSecret.some((name) => line.split(/[=:]/, 1)[0]?.match(/\w+/g)?.includes(name));
  const text = file
    .split("\n")
    .filter((line) => !/^\s*#[^=]*$/.test(line) && !isExempt(line))
    .join("\n");
  const assigned = [...text.matchAll(ASSIGNMENT)].flatMap(([, name = "", ...forms]) => {
    const value = forms.find((form) => form !== undefined) ?? "";
    if (COMPANION_NAME.test(name)) return [];
    const lastSegment = value.slice(value.lastIndexOf("/") + 1);
    if (/webhook/i.test(name) && /^[\w-]{20,}$/.test(lastSegment)) return [lastSegment];
    return (SECRET_NAME.test(name) ? !isOrdinary(value) : looksRandom(value)) ? [value] : [];
  });
  const passwords = [...text.matchAll(/:\/\/[^\s/:@]*:([^\s/@]+)@|\bpassword[ \t]+([^\s=:]\S*)|<password>([^<]+)</g)]
    .map(([, inUrl, inNetrc, inXml]) => inUrl ?? inNetrc ?? inXml ?? "")
    .filter((value) => !isOrdinary(value));
  return [...new Set([...assigned, ...passwords, ...(looksRandom(text.trim()) ? [text.trim()] : [])])];
}

/** A word, number, path, address or reference to a variable. Taken for a secret, it would block honest commits. */
function isOrdinary(value: string): boolean {
  if (value.length < 8 || /^(\$\{|\$[A-Z_]+$|[.~]{0,2}\/[\w./-]*$|\w+:\/\/)/.test(value)) return true;
  if (/^([\w.+-]+@[\w-]+\.[a-z.]+|[\w.-]+:\d{2,5}|([\w-]+\/)+[\w-]+\.[a-z]{2,4})$/.test(value)) return true;
  if (/^(test|dev|dummy|fake|example|changeme|password|secret|client|access|x-)[a-z_-]*\d{0,4}$/i.test(value))
    return true;
  return value.length < 16 && /^([A-Za-z][a-z]*([-_ .][a-z]+)*|[A-Z_]+|[\d.]+)$/.test(value);
}

function looksRandom(value: string): boolean {
  const longestRun = value.match(/[A-Za-z0-9]{20,}/)?.[0] ?? "";
  return /^[\w+=-][\w+/=.-]{23,}$/.test(value) && /\d/.test(longestRun) && /[A-Za-z]/.test(longestRun);
}
