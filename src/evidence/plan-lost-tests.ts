import { type Flag, flagAt } from "./flag.ts";
import { isNamedForTests, languageOf, mayHoldTests } from "./languages.ts";
import { type FileDiff, type Hunk, type Line, Tally } from "./parse-diff.ts";
import { essenceOf, parseTests, type TestCase } from "./parse-tests.ts";

/** A hunk of a test file. */
interface Edit {
  path: string;
  gone: TestCase[];
  come: TestCase[];
  added: Line[];
}

/** The runners of these languages pass over any other file, even in their own folder. */
const FOUND_BY_SUFFIX =
  /_(spec|test)\.(rb|py|go)$|(^|\/)(test|spec)_[^/]*\.(rb|py)$|(^|\/)tests\.py$|Test\.php$|\.(test|spec)\.[cm]?[jt]sx?$|__tests__\//;
const SHARED_BY_TESTS = /support|shared|helper|trait|base|abstract|TestCase/i;

/** Go builds a file with one of these endings only on that system, and none that starts with `_`. */
const GO_SELECTIVE =
  /_(windows|darwin|plan9|js|wasm|android|ios|aix|solaris|\w{3,4}bsd|arm|386|s390x)_test\.go$|(^|\/)[_.]/;

/** The tests that the change takes away, less those that it moves, renames or rewrites in place. */
export function planLostTests(files: readonly FileDiff[]): { flags: Flag[]; names: Set<string> } {
  const edits = files.flatMap(editsOf);
  const names = new Tally(edits.flatMap(({ come }) => come.map(({ name }) => name)));
  const goneNames = new Set(edits.flatMap(({ gone }) => gone.map(({ name }) => name)));
  const addedLines = new Set(edits.flatMap(({ added }) => added.map(essenceOf)));
  const deleted = edits.flatMap(({ path, gone, come }) => {
    const missing = gone.filter((test) => !names.take(test.name) && !hasMoved(test, addedLines));
    return missing.slice(come.filter(({ name }) => !goneNames.has(name)).length).map((test) => ({ path, ...test }));
  });
  // A test file that is renamed out of the runner's sight is as good as deleted.
  const hidden = files.filter(({ oldPath, path }) => isHiddenBy(oldPath, path));
  const flags = [
    ...deleted.map(({ path, lines }) => flagAt("test-deleted", path, lines[0]?.number ?? 1, "old")),
    ...hidden.map(({ oldPath }) => flagAt("test-deleted", oldPath, 1, "old")),
  ];
  return { flags, names: new Set(deleted.map(({ name }) => name)) };
}

function isHiddenBy(oldPath: string, path: string): boolean {
  const wasFound = /[._](test|spec)\.\w+$|(^|\/)test_[^/]*\.(py|rb)$|Tests?\.(java|kt|cs|php)$/.test(oldPath);
  const lostSuffix = FOUND_BY_SUFFIX.test(oldPath) && !FOUND_BY_SUFFIX.test(path) && !SHARED_BY_TESTS.test(path);
  const isLeftOutByGo = path.endsWith(".go") && GO_SELECTIVE.test(path) && !GO_SELECTIVE.test(oldPath);
  return wasFound && mayHoldTests(oldPath) && (!mayHoldTests(path) || lostSuffix || isLeftOutByGo);
}

function editsOf({ oldPath, path, hunks }: FileDiff): Edit[] {
  const language = languageOf(oldPath);
  if (!language || !mayHoldTests(path)) return [];
  const inTests = isNamedForTests(oldPath) ? hunks : hunks.filter((hunk) => !isBesideInlineTests(hunk));
  return inTests.map(({ before, after }) => {
    const [testsBefore, testsAfter] = [parseTests(before, language), parseTests(after, language)];
    return {
      path: oldPath,
      gone: changedTests(testsBefore, testsAfter),
      come: changedTests(testsAfter, testsBefore),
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

/** Whether nearly all of its body turns up again, under whatever name. */
function hasMoved({ lines }: TestCase, addedLines: ReadonlySet<string>): boolean {
  const body = lines.slice(1).filter((line) => line.changed && essenceOf(line).length > 5);
  return body.length > 0 && body.filter((line) => addedLines.has(essenceOf(line))).length >= body.length * 0.8;
}
