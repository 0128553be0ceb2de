import type { FileKind } from "./file-kinds.ts";
import { languageOf } from "./languages.ts";
import { type FileDiff, shortened } from "./parse-diff.ts";

const NO_CHECK =
  /^\s*($|return;?\s*$|if\b.*\breturn;?\s*$|(import|from|use|using|require|require_relative|package)[ (]|.*\brequire\(|[\w.]*\s*"[\w./-]+"$)/;

/**
 * Where a change adds tests: in test files, inline in source files as Rust has them, or nowhere. Lines are counted over all
 * files, so that moving tests adds none.
 */
export function planNewTests(
  files: readonly FileDiff[],
  kindOf: (path: string) => FileKind,
): "in-test-files" | "inline" | null {
  const sources = files.filter(({ path }) => kindOf(path) === "source" && languageOf(path)?.hasInlineTests);
  if (countGained(sources, declaresTest) > 0) return "inline";
  const tests = files.filter(({ path }) => kindOf(path) === "test");
  // A new assertion or a new row in a table of cases declares no test.
  return countGained(tests, declaresTest) > 0 || countGained(tests, mayCheck) > 0 ? "in-test-files" : null;
}

/** How many more lines of a kind the files have than before. */
function countGained(files: readonly FileDiff[], counts: (text: string, path: string) => boolean): number {
  const countOn = (side: "before" | "after"): number =>
    files.flatMap(({ path, hunks }) =>
      hunks.flatMap((hunk) => hunk[side]).filter((line) => line.changed && counts(shortened(line).text, path)),
    ).length;
  return countOn("after") - countOn("before");
}

export function declaresTest(text: string, path: string): boolean {
  const { test, annotation } = languageOf(path) ?? {};
  return Boolean(test?.test(text) || annotation?.test(text));
}

/** Anything but a blank line, a comment, an import or an early return. */
function mayCheck(text: string, path: string): boolean {
  return !NO_CHECK.test(text) && !languageOf(path)?.comment.test(text);
}
