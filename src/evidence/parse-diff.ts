export interface Line {
  /** In the old file for a line of `before`, and in the new file for a line of `after`. */
  number: number;
  text: string;
  /** False for a line of context. */
  changed: boolean;
}

export interface Hunk {
  /** The last unindented line above it. */
  heading: string;
  before: Line[];
  after: Line[];
}

export interface FileDiff {
  path: string;
  /** Differs from `path` after a rename. */
  oldPath: string;
  deleted: boolean;
  hunks: Hunk[];
}

/** The files in a patch as git prints it. */
export function parseDiff(patch: string): FileDiff[] {
  return patch
    .split(/(?:^|\n)diff --git /)
    .slice(1)
    .map(parseFile);
}

function parseFile(text: string): FileDiff {
  const [header = "", ...hunks] = text.split("\n@@ ");
  const [names = "", ...fields] = header.split("\n");
  const field = (name: string): string | undefined => fields.find((it) => it.startsWith(name))?.slice(name.length);
  // Without a rename the header has the same name twice, which is the only way to split one that has spaces.
  const name = unquote(names.slice(0, (names.length - 1) / 2)).slice("a/".length);
  const [from, to] = [field("rename from "), field("rename to ")];
  return {
    path: to ? unquote(to) : name,
    oldPath: from ? unquote(from) : name,
    deleted: field("deleted file mode") !== undefined,
    hunks: hunks.map(parseHunk),
  };
}

function parseHunk(hunk: string): Hunk {
  const [range = "", ...lines] = hunk.split("\n");
  const [, oldStart, newStart] = /^-(\d+)\S* \+(\d+)/.exec(range) ?? [];
  const before: Line[] = [];
  const after: Line[] = [];
  for (const line of lines) {
    const [text, changed] = [line.slice(1).replace(/^\ufeff|\r$/g, ""), line[0] !== " "];
    if (line[0] === " " || line[0] === "-") before.push({ number: Number(oldStart) + before.length, text, changed });
    if (line[0] === " " || line[0] === "+") after.push({ number: Number(newStart) + after.length, text, changed });
  }
  return { heading: range.replace(/^.*?@@ ?/, ""), before, after };
}

export interface FileStat extends Pick<FileDiff, "path" | "oldPath"> {
  additions: number;
  deletions: number;
}

/** What git prints for `--numstat -z`. A binary file has dashes for numbers, and a rename has two names. */
export function parseNumstat(output: string): FileStat[] {
  return [...output.matchAll(/([\d-]+)\t([\d-]+)\t(?:\0([^\0]+)\0)?([^\0]+)\0/g)].map(
    ([, added, deleted, from, path = ""]) => ({
      path,
      oldPath: from ?? path,
      additions: Number(added) || 0,
      deletions: Number(deleted) || 0,
    }),
  );
}

/** git puts a name in C quotes if it holds a quote, a backslash or a control character. */
function unquote(name: string): string {
  if (!name.startsWith('"')) return name;
  return name.slice(1, -1).replace(/\\([0-7]{3}|.)/g, (_, code: string) => {
    if (code.length === 3) return String.fromCharCode(Number.parseInt(code, 8));
    return { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" }[code] ?? code;
  });
}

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
