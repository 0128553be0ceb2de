// Just enough of a changelog's structure to tell whether a change only adds to its unreleased section.

import { isDeepStrictEqual } from "node:util";

interface Changelog {
  /** The lines of the unreleased section, each with the subheading that it stands under. */
  entries: string[];
  /** The headings outside it. */
  headings: string[];
  /** The lines outside it that are not blank. */
  rest: string[];
}

const NAME = /(^|\/)(change-?log|changes|history|news|release[-_]?notes)(\.(md|markdown|rst|txt))?$/i;
const UNRELEASED = /\b(unreleased|not yet released|upcoming|in development|next (release|version))\b/i;
const VERSION = /\d+\.\d+|\d{4}-\d\d-\d\d|^\W*v?\d+\W*$/;
const UNDERLINE = /^([=\-~^])\1{2,}$/;

export function isChangelog(path: string): boolean {
  return NAME.test(path);
}

/** Whether `changed` is `original` with nothing but more lines in its unreleased section. */
export function onlyAddsUnreleased(original: string, changed: string): boolean {
  const [before, after] = [parseChangelog(original), parseChangelog(changed)];
  return isDeepStrictEqual(before.rest, after.rest) && without(before.entries, after.entries).length === 0;
}

/**
 * Whether both sides only added to the unreleased section, and `merged` has each of those lines once, under the subheading
 * that its side gave it. One side may also have changed the text of released versions, but neither may have added a version.
 */
export function keepsBothAdditions(texts: Record<"base" | "ours" | "theirs" | "merged", string>): boolean {
  const [base, ours, theirs, merged] = [
    parseChangelog(texts.base),
    parseChangelog(texts.ours),
    parseChangelog(texts.theirs),
    parseChangelog(texts.merged),
  ];
  const [unchanged, other] = isDeepStrictEqual(ours.rest, base.rest) ? [ours, theirs] : [theirs, ours];
  const wanted = [...ours.entries, ...without(theirs.entries, base.entries)];
  return (
    [ours, theirs].every((side) => without(base.entries, side.entries).length === 0) &&
    isDeepStrictEqual(unchanged.rest, base.rest) &&
    isDeepStrictEqual(other.headings, base.headings) &&
    isDeepStrictEqual(merged.rest, other.rest) &&
    isDeepStrictEqual(merged.entries.toSorted(), wanted.toSorted())
  );
}

/** The unreleased section counts only above the first version. It ends at the next version, or at a heading of its own rank. */
function parseChangelog(text: string): Changelog {
  const changelog: Changelog = { entries: [], headings: [], rest: [] };
  const lines = text.split("\n").map((line) => line.trimEnd());
  let section: { mark: string; subheading: string } | null = null;
  let mayOpen = true;
  for (const [index, line] of lines.entries()) {
    if (!line || (UNDERLINE.test(line) && lines[index - 1])) continue;
    const mark = /^#+(?= )/.exec(line)?.[0] ?? UNDERLINE.exec(lines[index + 1] ?? "")?.[1];
    if (mark && mayOpen && UNRELEASED.test(line)) [section, mayOpen] = [{ mark, subheading: "" }, false];
    else if (mark && section && !VERSION.test(line) && !section.mark.startsWith(mark)) section.subheading = line;
    else if (mark) {
      mayOpen &&= !VERSION.test(line);
      section = null;
      changelog.headings.push(line);
      changelog.rest.push(line);
    } else if (section) changelog.entries.push(`${section.subheading}\n${line}`);
    else changelog.rest.push(line);
  }
  return changelog;
}

/** `lines`, less one occurrence for each of `others`. */
function without(lines: readonly string[], others: readonly string[]): string[] {
  const left = new Map<string, number>();
  for (const line of others) left.set(line, (left.get(line) ?? 0) + 1);
  return lines.filter((line) => {
    const count = left.get(line) ?? 0;
    left.set(line, count - 1);
    return count <= 0;
  });
}
