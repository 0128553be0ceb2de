import type { Language } from "./languages.ts";
import type { Line } from "./parse-diff.ts";

export interface TestCase {
  /** Without case, punctuation or a leading "test", so that a change of style keeps it. */
  name: string;
  /** From its declaration to its end, or to the end of the hunk. */
  lines: Line[];
  isAnnotated: boolean;
}

const FUNCTION_NAME = /\b(?:fn|fun|function|void|(?:Value)?Task)\s+(\w+|`.*?`)|^\s*(?!new )\w[\w.<>[\],? ]* (\w+)\(/;
const CLASS = /^[\w ]*\b(class|interface) /;
const STRING = /"(?:\\.|[^"\\])*"|(?<!\w)'(?:\\.|[^'\\])*'|`[^`]*`/g;

export function withoutStrings(text: string): string {
  return text.replace(STRING, '""');
}

/** The line without its strings, or nothing if it is a comment. */
export function codeOf({ text }: Line, { comment }: Language): string {
  return comment.test(text) ? "" : withoutStrings(text);
}

/** What a formatter leaves alone. */
export function essenceOf({ text }: Line): string {
  return without(text, /[\s"'`;,(){}]+/);
}

/** `replace` would give a string that keeps each piece apart, at many times the memory. */
function without(text: string, pattern: RegExp): string {
  return text.split(pattern).join("");
}

/** The tests that are declared in one side of a hunk. */
export function parseTests(lines: readonly Line[], language: Language): TestCase[] {
  const tests: TestCase[] = [];
  let open: { test: TestCase; indent: number } | null = null;
  let annotations: Line[] = [];
  for (const [index, line] of lines.entries()) {
    const isCommentedOut = /^\s*\/\//.test(line.text);
    if (!isCommentedOut && language.annotation?.test(withoutStrings(line.text))) annotations.push(line);
    // One such as @SpringBootTest belongs to the class, and not to its first method.
    if (CLASS.test(line.text.trimStart())) annotations = [];
    const name = language.comment.test(line.text)
      ? null
      : nameIn(line, lines[index + 1], language, annotations.length > 0);
    const indent = line.text.search(/\S/);
    if (name !== null) {
      // Taking every annotation away ends a test as surely as deleting its function.
      const isAnnotated = annotations.length > 0 && !(language.runsByName && name.startsWith("test"));
      const isMarkChanged = isAnnotated && annotations.every(({ changed }) => changed);
      const declaration = isMarkChanged ? { ...line, changed: true } : line;
      open = { test: { name: simplified(name), lines: [declaration], isAnnotated }, indent };
      tests.push(open.test);
      annotations = [];
    } else if (open && endsTest(line, open.indent)) open = null;
    else open?.test.lines.push(line);
  }
  return tests;
}

/** The lines of a long string can stand further left than the test that holds it. */
function endsTest({ text }: Line, testIndent: number): boolean {
  const indent = text.search(/\S/);
  if (indent === testIndent) return !/^\s*(\{|\]?\).*[:{])\s*$/.test(text);
  return indent < testIndent && /^\s*(class |def |async |end$)/.test(text);
}

function nameIn({ text }: Line, next: Line | undefined, { test }: Language, isAnnotated: boolean): string | null {
  const match = test?.exec(text);
  // A formatter may have moved a long title to the next line.
  if (match) return match.groups?.name ?? match.groups?.title ?? next?.text ?? "";
  return (isAnnotated && FUNCTION_NAME.exec(text)?.slice(1).find(Boolean)) || null;
}

function simplified(name: string): string {
  return without(name.toLowerCase(), /[^\p{L}\p{N}]+/u).replace(/^test/, "");
}
