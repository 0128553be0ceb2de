import type { Check } from "./parse-checks.ts";
import { Tally } from "./parse-diff.ts";
import type { TestFile } from "./parse-test-file.ts";
import { declaredBy, type TestLine } from "./parse-test-lines.ts";

export interface PlacedCheck extends Check {
  path: string;
}

/** What a change does to one test or helper. All that are renamed, replaced or new are taken together as one. */
export interface TestEdit {
  gone: PlacedCheck[];
  come: PlacedCheck[];
  removed: TestLine[];
  added: TestLine[];
  /** By name, the tokens of each helper that asserts, and of each new table, in any of the changed files. */
  helpers: ReadonlyMap<string, ReadonlySet<string>>;
}

const RENAMED = "\0";
const LONGEST_HELPER = 100;

/** Pairs the tests before and after the change by name, in whichever file. The tests in `deleted` are left out. */
export function parseTestEdits(files: readonly TestFile[], deleted: ReadonlySet<string>): TestEdit[] {
  const [had, has] = (["before", "after"] as const).map(
    (side) => new Set(files.flatMap((file) => file[side].lines.map(({ scope }) => scope))),
  );
  const helpers = new Map(files.flatMap(helpersIn));
  const edits = new Map<string, TestEdit>();
  const editOf = ({ scope }: TestLine): TestEdit => {
    const name = had?.has(scope) && has?.has(scope) ? scope : RENAMED;
    const edit = edits.get(name) ?? { gone: [], come: [], removed: [], added: [], helpers };
    edits.set(name, edit);
    return edit;
  };
  for (const { path, oldPath, before, after } of files) {
    for (const check of before.checks) editOf(check.start).gone.push({ ...check, path: oldPath });
    for (const check of after.checks) editOf(check.start).come.push({ ...check, path });
    for (const it of before.lines) if (it.line.changed) editOf(it).removed.push(it);
    for (const it of after.lines) if (it.line.changed) editOf(it).added.push(it);
  }
  return [...edits.values()].map((edit) => ({
    ...edit,
    gone: without(edit.gone, edit.come).filter(({ start }) => !deleted.has(start.scope)),
    come: without(edit.come, edit.gone),
  }));
}

/** Of several that are alike, the ones that are left are those on changed lines. */
function without(checks: readonly PlacedCheck[], others: readonly PlacedCheck[]): PlacedCheck[] {
  const keys = new Tally(others.map(({ key }) => key));
  return checks.toSorted((a, b) => Number(a.isChanged) - Number(b.isChanged)).filter(({ key }) => !keys.take(key));
}

function helpersIn({ after: { lines, checks } }: TestFile): [string, Set<string>][] {
  const starts = new Set(checks.map(({ start }) => start));
  return lines.flatMap((it): [string, Set<string>][] => {
    const name = declaredBy(it);
    if (!name || it.isInTest || it.last - it.index > LONGEST_HELPER) return [];
    const body = lines.slice(it.index, it.last + 1);
    return body.some((line) => starts.has(line)) ? [[name, new Set(body.flatMap(({ line }) => line.tokens))]] : [];
  });
}
