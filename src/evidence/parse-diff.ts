export interface Line {
  /** In the old file for a line of `before`, and in the new file for a line of `after`. */
  number: number;
  text: string;
  /** False for a line of context. */
  changed: boolean;
  /** What was cut off a very long line. */
  rest?: string;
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
  created: boolean;
  deleted: boolean;
  hunks: Hunk[];
  /** Whether its content changed, but git shows no lines: it is binary, or too long. */
  isOpaque: boolean;
  /** The text before the change, if it was read. */
  oldText?: string;
}

/** Longer lines are generated, and would make the patterns slow. */
export const LONGEST_LINE = 400;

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
    created: field("new file mode") !== undefined,
    isOpaque: field("Binary files ") !== undefined,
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

export function shortened(line: Line): Line {
  const { text } = line;
  if (text.length <= LONGEST_LINE) return line;
  return { ...line, text: text.slice(0, LONGEST_LINE), rest: text.slice(LONGEST_LINE) };
}

/** One side of the whole file. If its old text was not read, the hunks stand in for it, each under its heading. */
export function linesOf({ hunks, oldText }: FileDiff, side: "before" | "after"): Line[] {
  const unchanged = (text: string, number: number): Line => shortened({ number, text, changed: false });
  if (oldText === undefined) return hunks.flatMap((hunk) => [unchanged(hunk.heading, 0), ...hunk[side]]);
  const old = oldText.replace(/^\ufeff/, "").split(/\r?\n/);
  const lines: Line[] = [];
  let copied = 0;
  const copyUpTo = (end: number): void => {
    for (const text of old.slice(copied, end)) lines.push(unchanged(text, lines.length + 1));
  };
  for (const hunk of hunks) {
    const start = (hunk.before[0]?.number ?? 1) - 1;
    copyUpTo(start);
    for (const line of hunk[side]) lines.push(line);
    copied = start + hunk.before.length;
  }
  copyUpTo(old.length);
  return lines;
}

export function changedLines({ hunks }: FileDiff, side: "before" | "after"): Line[] {
  return hunks.flatMap((hunk) => hunk[side]).filter(({ changed }) => changed);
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
