import { isTestSuite } from "./file-kinds.ts";
import { type Flag, type FlagKind, flagAt } from "./flag.ts";
import { Tally } from "./parse-diff.ts";
import type { TestFile } from "./parse-test-file.ts";
import { declaredBy, type TestLine } from "./parse-test-lines.ts";

/** Which assertions a line bears on: those indented under it, those later in its function, or all of its test or group. */
type Reach = "inside" | "below" | "around";
type Rule = [kind: FlagKind, reach: Reach, code: RegExp];

const EXIT = /\b(process|sys|os|System|Environment)(\.|::)_?[eE]xit\(0?\)|^\s*(exit|die)!?(\(0?\)| 0)?;?\s*$/;
const FUNCTION = /^\s*(async )?(def|function|fn) |= *(async )?(func(tion)?\b|lambda\b|->|\(\) *[=-]>|\|\|)/;

const RULES: Rule[] = [
  // Leaves before the assertions.
  ["test-bypassed", "below", /^\s*((\} )?(else )?if\b(?!.*(=>|\bfunc(tion)?\b)).*[ {:)])?(return|continue|break)\b/],
  [
    "test-bypassed",
    "below",
    /^\s*next(\s*$| (if|unless) )|\b(or|and) (return|next)\b|\belse \{ *return\b|\bAssert\.Pass\(/,
  ],
  ["test-bypassed", "around", EXIT],
  // Runs them only sometimes, or when the test is over.
  [
    "test-bypassed",
    "inside",
    /^\s*(\} )?((else )?if|elif|unless|while)\b|\b(setTimeout|setImmediate|nextTick)\(|^\s*go func\(/,
  ],
  // Runs them on fewer cases.
  [
    "test-bypassed",
    "inside",
    /^(?=.*\b(for|foreach|forEach|each)\b).*(\[\d*:\d*\]|\b(slice|filter|take|skip|first|limit|Take|Skip|Where|array_slice)\()/,
  ],
  // Swallows their failure, or expects it.
  [
    "test-bypassed",
    "around",
    /^\s*(\} *)?(catch|except|rescue)\b|\.catch\(|\brecover\(\)|\bcatch_unwind\(|\bsuppress\(/,
  ],
  ["test-bypassed", "around", /#\[should_panic|\[ExpectedException|@Test\(.*\bexpected/],
  ["test-bypassed", "inside", /\b(raises|assertRaises|assertThrows|assert_raises|Assert\.Throws\w*)\b/],
  // Tries until they pass.
  ["test-bypassed", "around", /\bretryTimes\(|\bthis\.retries\(|@(\w+\.)*(flaky|RetryingTest)\b|\[Retry\b/],
  ["test-bypassed", "inside", /^\s*(it|test|describe)\b.*\bretry: *[1-9]/],
  // Replaces the assertion function itself.
  [
    "test-bypassed",
    "around",
    /^\s*((const|let|var|function) (expect|assert)\b(?!.*\b(require|import|chai)\b)|(assert|self|global|globalThis)\.(assert\w*|expect|\w*[eE]qual) *=[^=]|def (assertEqual|assertTrue|assert_equal|assert|expect)\(|macro_rules! assert(_eq)?\b)/,
  ],
  // Keeps the test out of the build, or puts it into a group that a runner may leave out.
  [
    "test-skipped",
    "around",
    /#!?\[cfg\((?!test\))|^\s*#if\b|\b__test__ *= *False|@(Tag|Category)\(|\[(Trait|(Test)?Category)\(|#\[Group\(/,
  ],
  [
    "test-skipped",
    "around",
    /(@|^pytestmark\b.*)pytest\.mark\.(?!parametrize|filterwarnings|usefixtures|asyncio|anyio|django_db|timeout|skip|xfail)/,
  ],
];

const SET_UP = /\b(before(Each|All)?|set[uU]p\w*|setup_\w+|SetUp|TestMain|init)\b/;
const SET_UP_ANNOTATION = /\bautouse\b|@Before|\[(SetUp|TestInitialize)\]/;

/** Lines put into or around an existing test that can keep it from failing, while its assertions stay as they were. */
export function planBypasses(file: TestFile): Flag[] {
  const { before, after, language } = file;
  const rules: Rule[] = [...RULES, ["mock-added", "around", language.mock]];
  const countOld = oldAssertionCounter(file);
  const setUps = new Set(after.lines.filter(({ line }) => SET_UP_ANNOTATION.test(line.code)).map(({ owner }) => owner));
  const checks = new Set(after.checks.map(({ start }) => start));
  const reaches = (it: TestLine, reach: Reach): boolean => {
    if (reach === "inside") return countOld(it.index + 1, it.last) > 0;
    const isSetUp = it.owner && !it.isInTest && (SET_UP.test(it.owner.line.code) || setUps.has(it.owner));
    const owner = isSetUp && reach === "around" ? it.owner?.owner : it.owner;
    return countOld(reach === "below" ? it.index : (owner?.index ?? 0), owner?.last ?? after.lines.length - 1) > 0;
  };
  const flags = rules.flatMap(([kind, reach, pattern]) => {
    const matches = (it: TestLine): boolean => it.line.changed && it.isTestCode && pattern.test(it.line.code);
    const removed = before.lines.filter(matches);
    const moved = new Tally(removed.map(({ line }) => line.tokens.join(" ")));
    // A mock that is only reworded is no new one.
    const reworded = new Tally(kind === "mock-added" ? removed.map(({ scope }) => scope) : []);
    return after.lines
      .filter((it) => matches(it) && !moved.take(it.line.tokens.join(" ")) && !reworded.take(it.scope))
      .filter((it) => !(checks.has(it) && /\bif\b/.test(it.line.code)) && reaches(it, reach))
      .map(({ line }) => flagAt(kind, file.path, line.number, "new"));
  });
  const ended = isTestSuite(file.path)
    ? after.lines.filter((it) => it.line.changed && !it.parent && EXIT.test(it.line.code))
    : [];
  const uncalled = uncalledFunctions(after.lines).filter((it) => reaches(it, "inside"));
  const others = [...ended.filter((it) => !reaches(it, "around")), ...uncalled];
  return [...flags, ...others.map(({ line }) => flagAt("test-bypassed", file.path, line.number, "new"))];
}

/** New functions inside a test, whose name is used nowhere else. */
function uncalledFunctions(lines: readonly TestLine[]): TestLine[] {
  const words = new Tally(lines.flatMap(({ line }) => line.tokens));
  return lines.filter((it) => {
    if (!it.line.changed || !it.isInTest || it.declaresTest || !FUNCTION.test(it.line.code)) return false;
    const name = declaredBy(it);
    return name !== undefined && words.take(name) && !words.take(name);
  });
}

/** Counts, between two places in the new file, the assertions that the old file had too. */
function oldAssertionCounter({ before, after }: TestFile): (first: number, last: number) => number {
  const reindented = new Set(before.checks.filter(({ isChanged }) => isChanged).map(({ key }) => key));
  const old = after.checks.filter(
    ({ kind, isChanged, key }) => kind === "assertion" && (!isChanged || reindented.has(key)),
  );
  const starts = new Set(old.map(({ start }) => start.index));
  const above = [0];
  for (const { index } of after.lines) above.push((above[index] ?? 0) + Number(starts.has(index)));
  return (first, last) => (above[last + 1] ?? 0) - (above[first] ?? 0);
}
