// Just enough of a changelog's structure to tell its unreleased section from the rest.

export interface Changelog {
  /** Where the unreleased section starts and ends in the text. */
  span: [start: number, end: number];
  /** That section's parts, by subheading. What stands before the first subheading is under "". Empty if there is no section. */
  parts: Map<string, Part>;
  /** The headings outside the section. */
  headings: string[];
  /** The lines outside the section that are not blank. */
  rest: string[];
}

export interface Part {
  /** One line, or two if it is underlined. */
  heading: string[];
  lines: string[];
}

const NAME = /(^|\/)(change-?log|changes|history|news|release[-_]?notes)(\.(md|markdown|rst|txt))?$/i;
const UNRELEASED = /\b(unreleased|not yet released|upcoming|in development|next (release|version))\b/i;
const VERSION = /\d+\.\d+|\d{4}-\d\d-\d\d|^\W*v?\d+\W*$/;
const UNDERLINE = /^([=\-~^])\1{2,}\s*$/;

export function isChangelog(path: string): boolean {
  return NAME.test(path);
}

/** The unreleased section counts only above the first version. It ends at the next version, or at a heading of its own rank. */
export function parseChangelog(text: string): Changelog {
  const changelog: Changelog = { span: [0, 0], parts: new Map(), headings: [], rest: [] };
  let open: { mark: string; part: Part } | null = null;
  let mayOpen = true;
  // Only subheadings of the same rank as the first start a part. Any other is one of a part's lines.
  let partMark: string | undefined;
  let offset = 0;
  const startPart = (name: string, mark: string, heading: string[]): typeof open => {
    const part = { heading, lines: [] };
    changelog.parts.set(name, part);
    return { mark, part };
  };
  for (const { lines, mark, length } of listBlocks(text)) {
    const line = lines[0].trimEnd();
    if (mark && mayOpen && UNRELEASED.test(line)) {
      [open, mayOpen, changelog.span[0]] = [startPart("", mark, lines), false, offset];
    } else if (mark && (!open || VERSION.test(line) || open.mark.startsWith(mark))) {
      mayOpen &&= !VERSION.test(line);
      open = null;
      changelog.headings.push(line);
    } else if (open && mark && mark === (partMark ?? mark) && !changelog.parts.has(line)) {
      [open, partMark] = [startPart(line, open.mark, lines), mark];
    } else open?.part.lines.push(...lines);
    offset += length;
    if (open) changelog.span[1] = offset;
    else if (line) changelog.rest.push(line);
  }
  return changelog;
}

/** Each line of the text, with its underline if it has one. `mark` is set for a heading, and `length` counts the line ends. */
function* listBlocks(text: string): Generator<{ lines: [string, ...string[]]; mark?: string; length: number }> {
  const all = text.split(/(?<=\n)/);
  const withoutEnd = (line: string): string => line.replace(/\r?\n$/, "");
  for (let index = 0; index < all.length; index++) {
    const [line = "", next = ""] = all.slice(index, index + 2);
    const hashes = /^#+(?= )/.exec(line)?.[0];
    const underline = /^(?![-*+] )\S/.test(line) && !hashes ? UNDERLINE.exec(next)?.[1] : undefined;
    if (underline) {
      index++;
      yield { lines: [withoutEnd(line), withoutEnd(next)], mark: underline, length: line.length + next.length };
    } else yield { lines: [withoutEnd(line)], mark: hashes, length: line.length };
  }
}
