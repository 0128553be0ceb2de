// Merges two sets of additions to a changelog's unreleased section, one subheading at a time.
// git's own union merge joins conflicts that are close together, and so puts entries under the wrong subheading.

import { isDeepStrictEqual } from "node:util";
import { BAD_BYTE, type Edit } from "../text/encoding.ts";
import { type Changelog, type Part, parseChangelog } from "./parse-changelog.ts";

/** Whether `changed` is `original` with nothing but more lines in its unreleased section. Two such changes always merge. */
export function onlyAddsUnreleased(original: string, changed: string): boolean {
  const [before, after] = [parseChangelog(original), parseChangelog(changed)];
  return isDeepStrictEqual(before.rest, after.rest) && keepsSection(before, after, changed);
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
    keepsSection(base, ours, texts.ours) &&
    keepsSection(base, theirs, texts.theirs) &&
    isDeepStrictEqual(other.rest, base.rest) &&
    isDeepStrictEqual(edited.headings, base.headings);
  if (!canMerge) return null;
  const lines: string[] = [];
  // Their additions are in the base already, so they go first.
  for (const [name, part] of new Map([...theirs.parts, ...ours.parts])) {
    const first = theirs.parts.get(name);
    if (!first && lines.at(-1) && part.lines.includes("")) lines.push("");
    lines.push(...mergeParts(base.parts.get(name), first ?? part, part));
  }
  const lineEnd = texts[side].includes("\r\n") ? "\r\n" : "\n";
  const [start, end] = edited.span;
  return { side, edit: { start, end, text: lines.map((line) => line + lineEnd).join("") } };
}

/** The section is written anew, which would lose a byte that is not UTF-8. */
function keepsSection(before: Changelog, after: Changelog, afterText: string): boolean {
  if (after.parts.size === 0 || afterText.slice(...after.span).includes(BAD_BYTE)) return false;
  return [...before.parts].every(([name, old]) => {
    const part = after.parts.get(name);
    const oldLines = filledLinesOf(old);
    return part && part.heading[0] === old.heading[0] && splitAt(oldLines, part.lines).length > oldLines.length;
  });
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

/** The runs of `lines` before, between and after `oldLines`. If one of those is missing, there are too few runs. */
function splitAt(oldLines: readonly string[], lines: readonly string[]): string[][] {
  const gaps: string[][] = [[]];
  for (const line of lines) {
    if (line === oldLines[gaps.length - 1]) gaps.push([]);
    else gaps.at(-1)?.push(line);
  }
  return gaps;
}

/** Joins what two sides added in the same place. */
function joinGaps(a: string[], b: string[], isBelowHeading: boolean): string[] {
  if (!b.some(isFilled) || isDeepStrictEqual(a, b)) return a;
  if (!a.some(isFilled)) return b;
  // A line that is indented further continues the entry above it, and must stay next to that.
  const [first, second] = indentOf(b) > indentOf(a) ? [b, a] : [a, b];
  const start = isBelowHeading ? second.findIndex(isFilled) : 0;
  return [...first.slice(0, first.findLastIndex(isFilled) + 1), ...second.slice(start)];
}

const isFilled = (line: string): boolean => line.trim() !== "";
const filledLinesOf = (part: Part | undefined): string[] => part?.lines.filter(isFilled) ?? [];
const indentOf = (lines: readonly string[]): number => lines.find(isFilled)?.search(/\S/) ?? 0;
