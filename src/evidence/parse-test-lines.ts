import type { Language } from "./languages.ts";
import { type CodeLine, parseCode } from "./parse-code.ts";
import type { Line } from "./parse-diff.ts";
import { type Block, parseOutline } from "./parse-outline.ts";
import { parseTests } from "./parse-tests.ts";

/** A line of a test file, and where it stands. */
export interface TestLine extends Block<CodeLine> {
  /** The innermost function, class or group of tests around it. An annotation has the one that it stands on. */
  owner: TestLine | null;
  /** The name of its test. Outside a test, the path and the first line of its owner. */
  scope: string;
  declaresTest: boolean;
  isInTest: boolean;
  /** False for the ordinary code of a file that has inline tests. */
  isTestCode: boolean;
}

const CONTROL =
  /^\s*(\} ?)?(if|else|elif|elsif|unless|for|foreach|while|loop|try|catch|except|finally|begin|rescue|ensure|with|async with|using|switch|select|case|default|match|when)\b/;
const ANNOTATION = /^\s*(@\w|#\[|\[[A-Z][\w.]*(\(.*\))?\]\s*$)/;
const INLINE_TESTS = /^\s*(#\[(cfg\((all\()?test\b|(\w+::)?(test|rstest|test_case)\b)|(pub )?mod tests? \{)/;

const DECLARATION =
  /\b(?:function|def|class|func|fn|fun|void|Task|const|let|var)\s+(?:\([^()]*\) )?(\w+)|^\s*(\w+) :?= /;
const ASSIGNMENT = /^\s*(?:[\w<>[\]]+ ){0,2}(\$?\w+) *:?=[^=>~]/;

/** The name of the function, class or variable that a line declares. */
export function declaredBy({ line }: TestLine): string | undefined {
  return DECLARATION.exec(line.code)?.slice(1).find(Boolean);
}

export function assignedBy({ line }: TestLine): string | undefined {
  return ASSIGNMENT.exec(line.code)?.[1];
}

/** One side of a file. `isAllTests` is false for a file of ordinary code with inline tests. */
export function parseTestLines(
  lines: Line[],
  language: Language,
  file: { path: string; isAllTests: boolean },
): TestLine[] {
  const blocks = parseOutline(parseCode(lines, language), ({ code, isContinued }) => isContinued || !code.trim());
  const parsed: TestLine[] = blocks.map((block) =>
    Object.assign(block, {
      owner: null,
      scope: file.path,
      declaresTest: false,
      isInTest: false,
      isTestCode: file.isAllTests,
    }),
  );
  const names = new Map(parseTests(lines, language).map(({ name, lines }) => [lines[0]?.number, name]));
  const annotated = annotatedLines(parsed);
  for (const [annotation, target] of annotated) target.isTestCode ||= INLINE_TESTS.test(annotation.line.code);
  const place = (it: TestLine): void => {
    const parent = it.parent && parsed[it.parent.index];
    const name = names.get(it.line.number);
    const isOwner = parent && !CONTROL.test(parent.line.code) && !annotated.has(parent);
    it.owner = isOwner ? parent : (parent?.owner ?? null);
    it.declaresTest = name !== undefined;
    it.isInTest = it.declaresTest || (parent?.isInTest ?? false);
    it.isTestCode ||= parent?.isTestCode || INLINE_TESTS.test(it.line.code);
    const opensScope = it.last > it.index && !it.isInTest && !CONTROL.test(it.line.code);
    it.scope = name ?? (opensScope ? `${file.path} ${it.line.tokens.join(" ")}` : (parent?.scope ?? file.path));
  };
  for (const it of parsed) place(it);
  for (const [{ index, last }, target] of annotated) {
    const { scope, isInTest, isTestCode } = target;
    for (const it of parsed.slice(index, last + 1)) Object.assign(it, { owner: target, scope, isInTest, isTestCode });
  }
  return parsed;
}

/** For each annotation, the line that it stands on. */
function annotatedLines(lines: readonly TestLine[]): Map<TestLine, TestLine> {
  const targets = new Map<TestLine, TestLine>();
  let waiting: TestLine[] = [];
  for (const it of lines) {
    const { code } = it.line;
    if (!code.trim() || it.index <= (waiting.at(-1)?.last ?? -1)) continue;
    // In Ruby, `@cart = ...` is an assignment.
    if (ANNOTATION.test(code) && !/^\s*@\w+ *[=|]/.test(code)) waiting.push(it);
    else if (!/^\s*\}\)/.test(code)) {
      for (const annotation of waiting) targets.set(annotation, it);
      waiting = [];
    }
  }
  return targets;
}
