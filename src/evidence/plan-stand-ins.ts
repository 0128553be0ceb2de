import { type Flag, flagAt } from "./flag.ts";
import type { TestFile } from "./parse-test-file.ts";
import { assignedBy, declaredBy, type TestLine } from "./parse-test-lines.ts";

const IMPORT = /^\s*(import|from|use|using)\b|\brequire\(/;
const CALL = /\w\(|\bnew\b|\.\w/;

/** Where existing assertions now look at something that the tests supply themselves, and not at the product. */
export function planStandIns(files: readonly TestFile[]): Flag[] {
  const [had, has] = (["before", "after"] as const).map(
    (side) =>
      new Set(files.flatMap((file) => file[side].lines.filter(isChangedAtTop).flatMap((it) => declaredBy(it) ?? []))),
  );
  const isCopied = (name: string): boolean => has?.has(name) === true && !had?.has(name);
  return files.flatMap((file) => [
    ...file.before.lines
      .filter(({ line }) => line.changed && IMPORT.test(line.code) && line.tokens.some(isCopied))
      .map(({ line }) => flagAt("mock-added", file.oldPath, line.number, "old")),
    ...fixedResults(file).map(({ line }) => flagAt("test-bypassed", file.path, line.number, "new")),
  ]);
}

function isChangedAtTop({ line, parent, isTestCode }: TestLine): boolean {
  return line.changed && parent === null && isTestCode && !IMPORT.test(line.code);
}

/** Lines that give a plain value to a variable which held the result of a call, just before an old assertion reads it. */
function fixedResults({ before, after }: TestFile): TestLine[] {
  const isComputed = ({ line, index, last }: TestLine): boolean => CALL.test(line.code) || last > index;
  const variableOf = (it: TestLine): string => `${it.scope} ${assignedBy(it)}`;
  const assignments = before.lines.filter((it) => it.isInTest && assignedBy(it));
  const results = new Set(assignments.filter(isComputed).map(variableOf));
  for (const it of assignments) if (!isComputed(it)) results.delete(variableOf(it));
  const checks = new Map(after.checks.map((check) => [check.start, check]));
  const fixed = new Map<string, TestLine>();
  const found = new Set<TestLine>();
  for (const it of after.lines) {
    if (assignedBy(it) && !checks.has(it)) {
      if (it.line.changed && !isComputed(it) && results.has(variableOf(it))) fixed.set(variableOf(it), it);
      else fixed.delete(variableOf(it));
    }
    const check = checks.get(it);
    if (check?.kind !== "assertion" || check.isChanged) continue;
    for (const line of check.tokens.flatMap((token) => fixed.get(`${it.scope} ${token}`) ?? [])) found.add(line);
  }
  return [...found];
}
