import { isNamedForTests, type Language, languageOf } from "./languages.ts";
import { type Check, parseChecks } from "./parse-checks.ts";
import { type FileDiff, linesOf } from "./parse-diff.ts";
import { parseTestLines, type TestLine } from "./parse-test-lines.ts";

interface Side {
  lines: TestLine[];
  checks: Check[];
}

export interface TestFile {
  path: string;
  oldPath: string;
  language: Language;
  before: Side;
  after: Side;
}

/** A changed file that may hold tests, as it was and as it is. Null if its language is not known. */
export function parseTestFile(file: FileDiff): TestFile | null {
  const { path, oldPath } = file;
  const language = languageOf(oldPath);
  if (!language) return null;
  const isAllTests = !language.hasInlineTests || isNamedForTests(oldPath);
  const parseSide = (side: "before" | "after"): Side => {
    const lines = parseTestLines(linesOf(file, side), language, { path, isAllTests });
    return { lines, checks: parseChecks(lines, language) };
  };
  return { path, oldPath, language, before: parseSide("before"), after: parseSide("after") };
}
