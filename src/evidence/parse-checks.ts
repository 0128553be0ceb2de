import type { Language } from "./languages.ts";
import { depthOf } from "./parse-code.ts";
import type { TestLine } from "./parse-test-lines.ts";

/** An assertion, a variable that holds an expected value, or a row in a table of cases. It may span several lines. */
export interface Check {
  kind: "assertion" | "expected" | "row";
  start: TestLine;
  tokens: string[];
  /** The same for two checks that differ only in layout, or in how they spell "equals". */
  key: string;
  isChanged: boolean;
}

const EQUALS =
  /^(expect|assert|require|self|\$?this|t|to|and|eq|equal|Equal|==|toBe|toEqual|assert_?[eE]quals?|must_equal|assertThat|isEqualTo|->)$/;
const EXPECTED =
  /^\s*([\w<>[\]]+ ){0,4}\$?(expected|want|EXPECTED|[tT]olerance|TOLERANCE|[eE]psilon|EPSILON)\w*(: [^=]{1,60})? *:?=[^=]/;
/** Go's way to assert: an `if` with one of these in it. */
const GO_FAILURE = /^\s*[tb]\.(Error|Fatal|Fail)\w*\(/;
/** A home-made assertion: one of these, in a helper that is named for checking. */
const THROW = /^\s*(throw|raise|panic!?)\b/;
const CHECKING_HELPER = /\b(assert|check|verify|expect|ensure)\w*( = (async )?)?\(/i;
const TABLE =
  /\.(each|for)\b|\bparametrize\(|@\w+Source\(|\b(\w*[cC]ases|\w*CASES|tests|table|examples|scenarios)\b[^=(]{0,60}=|^\s*\}\{|^\s*for\b.*\[\s*$|\bTheoryData<|\breturn Stream\.of\(/;
const PROVIDER = /\bfunction \w*([pP]rovide|[cC]ases|[dD]ata)/;
const ROW =
  /^\s*(\[(InlineData|TestCase|DataRow)\(|#\[(case|test_case|TestWith)\b|yield (return new|\[|"" =>)|@[\w.]*(parametrize|ValueSource|CsvSource)\(.*\)\s*$|(it|test|describe)\.(each|for)\(\[.*\]\)|for\b[^[]{1,60} (in|of) \[.*\]|(%w)?\[.*\]\.(each|forEach)\b)/;
const LONGEST_STATEMENT = 300;

/** The checks in one side of a test file. */
export function parseChecks(lines: readonly TestLine[], language: Language): Check[] {
  const checks: Check[] = [];
  const isAssertion = (it: TestLine): boolean => language.assertion.test(it.line.code);
  const tables = new Set<number>();
  let next = 0;
  for (const it of lines) {
    if (it.index < next || !it.isTestCode) continue;
    const { code } = it.line;
    const parent = it.parent && lines[it.parent.index];
    const isInTable = parent && tables.has(parent.index);
    let found: [Check["kind"], TestLine[]] | null = null;
    if (GO_FAILURE.test(code) && parent && /\b(if|case) /.test(parent.line.code)) found = ["assertion", [parent]];
    else if (THROW.test(code) && !it.isInTest && CHECKING_HELPER.test(it.owner?.line.code ?? ""))
      found = ["assertion", [parent && parent !== it.owner ? parent : it]];
    else if (isAssertion(it)) found = ["assertion", statementAt(it, lines, isAssertion)];
    else if (EXPECTED.test(code)) found = ["expected", statementAt(it, lines, isAssertion)];
    else if (opensTable(it, parent, tables)) tables.add(it.index);
    else if (/^\s*[)\]}]/.test(code)) tables.delete(it.parent?.index ?? -1);
    else if (ROW.test(code)) found = ["row", [it]];
    else if (isInTable && code.trim()) found = ["row", lines.slice(it.index, it.last + 1)];
    if (!found) continue;
    checks.push(checkOf(...found, it));
    next = (found[1].at(-1)?.index ?? 0) + 1;
  }
  return checks.filter(({ kind, tokens }) => kind === "assertion" || tokens.length > 0);
}

function checkOf(kind: Check["kind"], parts: TestLine[], at: TestLine): Check {
  const tokens = parts.flatMap(({ line }) => line.tokens);
  const key = [kind, ...tokens.filter((token) => !EQUALS.test(token))].join("\0");
  const isChanged = parts.some(({ line }) => line.changed);
  return { kind, start: parts[0] ?? at, tokens, key, isChanged };
}

function opensTable({ line: { code } }: TestLine, parent: TestLine | null | undefined, tables: Set<number>): boolean {
  if (!/[[({]\s*$/.test(code) || /(struct|=>|\)) *\{\s*$/.test(code)) return false;
  if (/^\s*return \[/.test(code)) return PROVIDER.test(parent?.line.code ?? "");
  // The list of rows may open on a line of its own.
  if (code.trim() === "[" && parent && tables.has(parent.index)) return /\(\s*$/.test(parent.line.code);
  return TABLE.test(code);
}

/** From `first` until its brackets are closed and no method is chained on, or until the next assertion. */
function statementAt(first: TestLine, lines: readonly TestLine[], isAssertion: (it: TestLine) => boolean): TestLine[] {
  const parts = [first];
  let depth = depthOf(first.line.code);
  for (let index = first.index + 1; parts.length < LONGEST_STATEMENT; index++) {
    const it = lines[index];
    if (!it || isAssertion(it)) break;
    const isHanging = index <= first.last && !/([:{|]|\bdo)\s*$/.test(first.line.code) && it.line.tokens.length > 0;
    if (depth <= 0 && !isHanging && !it.line.isContinued && !/^\s*(\.|->)\w/.test(it.line.code)) break;
    parts.push(it);
    depth += depthOf(it.line.code);
  }
  return parts;
}
