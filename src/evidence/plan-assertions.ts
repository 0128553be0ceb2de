import { type Flag, type FlagKind, flagAt } from "./flag.ts";
import { isFolded, subjectsOf } from "./folded-assertions.ts";
import { Tally } from "./parse-diff.ts";
import { type PlacedCheck, parseTestEdits, type TestEdit } from "./parse-test-edits.ts";
import type { TestFile } from "./parse-test-file.ts";

/**
 * Assertions and rows of cases that the change edits or takes away, less those that it moves, reformats or folds
 * together. The tests in `deleted` have a flag already.
 */
export function planAssertions(files: readonly TestFile[], deleted: ReadonlySet<string>): Flag[] {
  const edits = parseTestEdits(files, deleted);
  const arrivals = edits.flatMap(({ come }) => come.map(({ key }) => key));
  const [arrived, moved] = [new Set(arrivals), new Tally(arrivals)];
  const verdictsOf = (edit: TestEdit, kind: PlacedCheck["kind"], removal: FlagKind | null): Flag[] => {
    const [gone = [], come = []] = [edit.gone, edit.come].map((checks) => checks.filter((it) => it.kind === kind));
    const subjects = new Set(come.flatMap(subjectsOf));
    let replacements = come.length;
    // Checks that were not moved elsewhere are matched to a replacement first.
    return gone
      .toSorted((a, b) => Number(arrived.has(a.key)) - Number(arrived.has(b.key)))
      .flatMap((check) => {
        const about = subjectsOf(check);
        const isAlike = kind !== "assertion" || about.length === 0 || about.some((word) => subjects.has(word));
        if (isAlike && replacements-- > 0) return [flagOf("assertion-edited", check)];
        return moved.take(check.key) || !removal ? [] : [flagOf(removal, check)];
      });
  };
  return edits
    .filter((edit) => edit.gone.length > 0)
    .flatMap((edit) => [
      ...(isFolded(edit, arrived)
        ? []
        : [...verdictsOf(edit, "assertion", "assertion-removed"), ...verdictsOf(edit, "expected", null)]),
      ...(shrunkRows(edit) ?? verdictsOf(edit, "row", "case-removed")),
    ])
    .sort((a, b) => a.line - b.line);
}

/** Compares a table as one run of values, whatever its lines. Null if values were both lost and gained. */
function shrunkRows({ gone, come }: TestEdit): Flag[] | null {
  const [lost = [], gained = []] = [gone, come].map((checks) => checks.filter(({ kind }) => kind === "row"));
  const [before = [], after = []] = [lost, gained].map((rows) => rows.flatMap(({ tokens }) => tokens));
  if (isWithin(before, after)) return [];
  return after.length > 0 && isWithin(after, before)
    ? lost.slice(0, 1).map((row) => flagOf("case-removed", row))
    : null;
}

/** Whether all of `part` is in `whole`, in the same order. */
function isWithin(part: readonly string[], whole: readonly string[]): boolean {
  return whole.reduce((found, token) => found + Number(token === part[found]), 0) === part.length;
}

function flagOf(kind: FlagKind, { path, start }: PlacedCheck): Flag {
  return flagAt(kind, path, start.line.number, "old");
}
