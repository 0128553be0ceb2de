// Reads the lines below a phrase that has nothing after it, such as the heading "Blocked by".
import type { Dependencies } from "../model/snapshot.ts";
import {
  type Certainty,
  parseDependencyList,
  saysNothing,
  startsOtherRelation,
  startsWithIssue,
} from "./parse-dependency-list.ts";
import type { Origin } from "./parse-references.ts";

export interface Section {
  certainty: Certainty;
  lines: SectionLine[];
}

export interface SectionLine {
  text: string;
  /** An `aside` may not belong to the section, and counts only if it starts with an issue. */
  kind: "item" | "prose" | "aside";
}

export function parseDependencySection({ certainty, lines }: Section, origin: Origin): Dependencies {
  const isStrict = certainty === "strict";
  const read = withoutOtherRelations(lines)
    .filter(({ text, kind }) => kind !== "aside" || startsWithIssue(text))
    .map(({ text, kind }) => {
      // Prose may go on in the next line, and a line that ends in a colon only introduces others.
      const standsAlone = kind !== "prose" && !text.endsWith(":");
      return { text, ...parseDependencyList(text, isStrict && !standsAlone ? "described" : certainty, origin) };
    });
  const waitsFor = read.flatMap(({ references }) => references);
  const [first] = read;
  const namesNoIssue =
    isStrict && waitsFor.length === 0 && first && !saysNothing(first.text) && !first.text.endsWith(":");
  return { waitsFor, unclear: (namesNoIssue ? first : read.find(({ isUnclear }) => isUnclear))?.text ?? null };
}

/** Leaves out "Blocks #3", and the lines below "Blocks:". */
function withoutOtherRelations(lines: readonly SectionLine[]): SectionLine[] {
  let isBelowOther = false;
  return lines.filter(({ text }) => {
    const isOther = startsOtherRelation(text);
    if (/^[\p{L} ]{1,30}:/u.test(text)) isBelowOther = isOther && text.endsWith(":");
    return !isOther && !isBelowOther;
  });
}
