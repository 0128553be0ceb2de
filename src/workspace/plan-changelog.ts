// Merges two sets of additions to a changelog's unreleased section, one subheading at a time.
// git's own union merge joins conflicts that are close together, and so puts entries under the wrong subheading.

import { isDeepStrictEqual } from "node:util";
import { BAD_BYTE, type Edit } from "../text/encoding.ts";
import { type Changelog, type Part, parseChangelog } from "./parse-changelog.ts";

/** Whether `changed` is `original` with nothing but more entries in its unreleased section. Two such changes always merge. */
export function onlyAddsUnreleased(original: string, changed: string): boolean {
  const [before, after] = [parseChangelog(original), parseChangelog(changed)];
  return isDeepStrictEqual(before.rest, after.rest) && onlyAddsEntries(before, after, changed);
}

/**
 * The edit to one side's file that gives it the additions of both. Null unless both only added to the unreleased section.
 * One side may also have changed the text of released versions, but neither may have added a version.
 */
export function planChangelogMerge(
  texts: Record<"base" | "ours" | "theirs", string>,
): { side: "ours" | "theirs"; edit: Edit } | null {
  const [base, ours, theirs] = [parseChangelog(texts.base), parseChangelog(texts.ours), parseChangelog(texts.theirs)];
  const side = isDeepStrictEqual(ours.rest, base.rest) ? "theirs" : "ours";
  const [edited, other] = side === "theirs" ? [theirs, ours] : [ours, theirs];
  const canMerge =
    onlyAddsEntries(base, ours, texts.ours) &&
    onlyAddsEntries(base, theirs, texts.theirs) &&
    isDeepStrictEqual(other.rest, base.rest) &&
    isDeepStrictEqual(edited.headings, base.headings);
  if (!canMerge) return null;
  const lines: string[] = [];
  // Their additions are already on the target branch, so they go first.
  for (const [name, part] of new Map([...theirs.parts, ...ours.parts])) {
    const first = theirs.parts.get(name);
    if (!first && lines.at(-1) && part.lines.includes("")) lines.push("");
    lines.push(...mergeParts(base.parts.get(name), first ?? part, part));
  }
  const lineEnd = texts[side].includes("\r\n") ? "\r\n" : "\n";
  const [start, end] = edited.span;
  return { side, edit: { start, end, text: lines.map((line) => line + lineEnd).join("") } };
}

/** Whether `after` keeps each heading and line of the section, in order, and adds only subheadings and list entries. */
function onlyAddsEntries(before: Changelog, after: Changelog, afterText: string): boolean {
  // The section is written anew, which would lose a byte that is not UTF-8.
  if (after.parts.size === 0 || afterText.slice(...after.span).includes(BAD_BYTE)) return false;
  if ([...before.parts].some(([name, old]) => after.parts.get(name)?.heading[0] !== old.heading[0])) return false;
  return [...after.parts].every(([name, part]) => {
    const oldLines = filledLinesOf(before.parts.get(name));
    const gaps = splitAt(oldLines, part.lines);
    return gaps.length > oldLines.length && gaps.every(holdsOnlyEntries);
  });
}

/** Anything else, such as a bold label or a code fence, could change the meaning of an entry that is put after it. */
function holdsOnlyEntries(gap: readonly string[]): boolean {
  const indent = indentOf(gap);
  const isEntry = (line: string): boolean => line.search(/\S/) === indent && /^\s*([-*+]|\d+\.) /.test(line);
  return gap.filter(isFilled).every((line, index) => isEntry(line) || (index > 0 && line.search(/\S/) > indent));
}

function mergeParts(base: Part | undefined, first: Part, second: Part): string[] {
  const oldLines = filledLinesOf(base);
  const secondGaps = splitAt(oldLines, second.lines);
  const body = splitAt(oldLines, first.lines).flatMap((gap, index) => [
    ...joinGaps(gap, secondGaps[index] ?? [], index === 0),
    ...oldLines.slice(index, index + 1),
  ]);
  return [...first.heading, ...body];
}

/** Splits `lines` at each old line. There is one gap more than there are old lines only if all of those are found, in order. */
function splitAt(oldLines: readonly string[], lines: readonly string[]): string[][] {
  const gaps: string[][] = [[]];
  for (const line of lines) {
    if (line === oldLines[gaps.length - 1]) gaps.push([]);
    else gaps.at(-1)?.push(line);
  }
  return gaps;
}

/** Joins what two sides added in the same place. An entry that both added is kept once. */
function joinGaps(a: string[], b: string[], isBelowHeading: boolean): string[] {
  if (!b.some(isFilled)) return a;
  if (!a.some(isFilled)) return b;
  // Entries that are indented further belong to the old entry above them, and must stay next to it.
  const [first, second] = indentOf(b) > indentOf(a) ? [b, a] : [a, b];
  const known = entriesOf(first).map((entry) => entry.trimEnd());
  const added = entriesOf(second).filter((entry) => !known.includes(entry.trimEnd()));
  if (added.length === 0) return first;
  return [
    ...first.slice(0, first.findLastIndex(isFilled) + 1),
    ...(isBelowHeading ? [] : second.slice(0, second.findIndex(isFilled))),
    ...added.join("\n").trimEnd().split("\n"),
    ...second.slice(second.findLastIndex(isFilled) + 1),
  ];
}

/** Each entry with the lines that continue it. */
function entriesOf(gap: readonly string[]): string[] {
  const text = gap.slice(gap.findIndex(isFilled)).join("\n");
  return text.split(new RegExp(`\\n(?=[ \\t]{${indentOf(gap)}}\\S)`));
}

const isFilled = (line: string): boolean => line.trim() !== "";
const filledLinesOf = (part: Part | undefined): string[] => part?.lines.filter(isFilled) ?? [];
const indentOf = (lines: readonly string[]): number => lines.find(isFilled)?.search(/\S/) ?? 0;
