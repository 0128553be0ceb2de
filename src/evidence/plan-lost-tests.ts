import type { Flag } from "./flag.ts";
import { isNamedForTests, type Language, languageOf, mayHoldTests } from "./languages.ts";
import { type FileDiff, type Hunk, type Line, Tally } from "./parse-diff.ts";
import { codeOf, essenceOf, parseTests, type TestCase } from "./parse-tests.ts";

/** A hunk of a test file. */
interface Edit {
  path: string;
  isWholeFile: boolean;
  gone: TestCase[];
  come: TestCase[];
  removedAssertions: Line[];
  addedAssertions: Line[];
  added: Line[];
}

/** The runners of Ruby and PHP pass over any other file, even in their own folder. */
const FOUND_BY_SUFFIX = /_(spec|test)\.rb$|(^|\/)(test|spec)_[^/]*\.rb$|Test\.php$/;
const SHARED_BY_TESTS = /support|shared|helper|trait|base|abstract|TestCase/i;

/** Tests and assertions that the change takes away, less those that it moves, renames or rewrites in place. */
export function planLostTests(files: readonly FileDiff[]): Flag[] {
  const edits = files.flatMap(editsOf);
  const names = new Tally(edits.flatMap(({ come }) => come.map(({ name }) => name)));
  const goneNames = new Set(edits.flatMap(({ gone }) => gone.map(({ name }) => name)));
  const addedLines = new Set(edits.flatMap(({ added }) => added.map(essenceOf)));
  const assertions = new Tally(edits.flatMap(({ addedAssertions }) => addedAssertions.map(essenceOf)));
  const rewritten = rewrittenInNewFiles(edits);

  const flags = edits.flatMap(({ path, isWholeFile, gone, come, removedAssertions, addedAssertions }) => {
    const missing = gone.filter((test) => !names.take(test.name) && !hasMoved(test, addedLines));
    const deleted = missing.slice(come.filter(({ name }) => !goneNames.has(name)).length);
    const told = new Set(deleted.flatMap(({ lines }) => lines.map(({ number }) => number)));
    const removed = removedAssertions.filter(({ number }) => !told.has(number));
    const lost = removed.filter((line) => !assertions.take(essenceOf(line)));
    const shortfall = isWholeFile
      ? lost.length - rewritten
      : Math.min(lost.length, removed.length - addedAssertions.length);
    return [
      ...flag("test-deleted", path, deleted[0]?.lines[0], deleted.length),
      ...flag("assertion-removed", path, lost[0], shortfall),
    ];
  });
  // A test file that is renamed out of the runner's sight is as good as deleted.
  const hidden = files.filter(({ oldPath, path }) => isHiddenBy(oldPath, path));
  return [...flags, ...hidden.flatMap(({ oldPath }) => flag("test-deleted", oldPath, { number: 1 }, 1))];
}

/** When a file is split up, some of its assertions come back in other words. */
function rewrittenInNewFiles(edits: readonly Edit[]): number {
  const files = edits.filter(({ isWholeFile }) => isWholeFile);
  const old = new Set(files.flatMap(({ removedAssertions }) => removedAssertions.map(essenceOf)));
  return files.flatMap(({ addedAssertions }) => addedAssertions).filter((line) => !old.has(essenceOf(line))).length;
}

function isHiddenBy(oldPath: string, path: string): boolean {
  const wasFound = /[._](test|spec)\.\w+$|(^|\/)test_[^/]*\.(py|rb)$|Tests?\.(java|kt|cs|php)$/.test(oldPath);
  const lostSuffix = FOUND_BY_SUFFIX.test(oldPath) && !FOUND_BY_SUFFIX.test(path) && !SHARED_BY_TESTS.test(path);
  return wasFound && mayHoldTests(oldPath) && (!mayHoldTests(path) || lostSuffix);
}

function flag(kind: Flag["kind"], path: string, first: { number: number } | undefined, count: number): Flag[] {
  return first && count > 0 ? [{ kind, path, line: first.number, side: "old", count }] : [];
}

function editsOf({ oldPath, path, hunks }: FileDiff): Edit[] {
  const language = languageOf(oldPath);
  if (!language || !mayHoldTests(path)) return [];
  const inTests = isNamedForTests(oldPath) ? hunks : hunks.filter((hunk) => !isBesideInlineTests(hunk));
  return inTests.map(({ before, after }) => {
    const [testsBefore, testsAfter] = [parseTests(before, language), parseTests(after, language)];
    return {
      path: oldPath,
      isWholeFile: before.length === 0 || after.length === 0,
      gone: changedTests(testsBefore, testsAfter),
      come: changedTests(testsAfter, testsBefore),
      removedAssertions: changedAssertions(before, language),
      addedAssertions: changedAssertions(after, language),
      added: after.filter(({ changed }) => changed),
    };
  });
}

/** git may pair a test's annotation with its neighbour's, so one that the other side has untouched did not change. */
function changedTests(tests: readonly TestCase[], otherSide: readonly TestCase[]): TestCase[] {
  const untouched = otherSide.filter((it) => it.isAnnotated && !it.lines[0]?.changed);
  const names = new Set(untouched.map(({ name }) => name));
  return tests.filter((it) => it.lines[0]?.changed && !(it.isAnnotated && names.has(it.name)));
}

/** Rust has `assert!` in its ordinary code too, which shows by the item that it stands in. */
function isBesideInlineTests({ heading, before, after }: Hunk): boolean {
  const mentionsTests = [...before, ...after].some(({ text }) => /#\[.*test/.test(text));
  return !mentionsTests && /^(pub(\(\w+\))? (?!mod\b)|(unsafe|impl|trait)\b)/.test(heading);
}

function changedAssertions(lines: readonly Line[], language: Language): Line[] {
  return lines.filter((line) => line.changed && language.assertion.test(codeOf(line, language)));
}

/** Whether nearly all of its body turns up again, under whatever name. */
function hasMoved({ lines }: TestCase, addedLines: ReadonlySet<string>): boolean {
  const body = lines.slice(1).filter((line) => line.changed && essenceOf(line).length > 5);
  return body.length > 0 && body.filter((line) => addedLines.has(essenceOf(line))).length >= body.length * 0.8;
}
