import type { Language } from "./languages.ts";
import type { Line } from "./parse-diff.ts";

export interface TestCase {
  /** Without case, punctuation or a leading "test", so that a change of style keeps it. */
  name: string;
  /** From its declaration to its end, or to the end of the hunk. */
  lines: Line[];
}

const FUNCTION_NAME = /\b(?:fn|fun|function|void|(?:Value)?Task)\s+(\w+|`.*?`)/;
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
  return text.replace(/[\s"'`;,(){}]/g, "");
}

/** The tests that are declared in one side of a hunk. */
export function parseTests(lines: readonly Line[], language: Language): TestCase[] {
  const tests: TestCase[] = [];
  let open: { test: TestCase; indent: number } | null = null;
  let annotations: Line[] = [];
  for (const [index, line] of lines.entries()) {
    const isCommentedOut = /^\s*\/\//.test(line.text);
    if (!isCommentedOut && language.annotation?.test(withoutStrings(line.text))) annotations.push(line);
    const name = language.comment.test(line.text)
      ? null
      : nameIn(line, lines[index + 1], language, annotations.length > 0);
    const indent = line.text.search(/\S/);
    if (name !== null) {
      // Taking every annotation away ends a test as surely as deleting its function.
      const isMarkChanged = annotations.length > 0 && annotations.every(({ changed }) => changed);
      const declaration = { ...line, changed: line.changed || isMarkChanged };
      open = { test: { name: simplified(name), lines: [declaration] }, indent };
      tests.push(open.test);
      annotations = [];
    } else if (open && indent >= 0 && indent <= open.indent && !/^\s*(\{|\).*[:{])\s*$/.test(line.text)) open = null;
    else open?.test.lines.push(line);
  }
  return tests;
}

function nameIn({ text }: Line, next: Line | undefined, { test }: Language, isAnnotated: boolean): string | null {
  const match = test?.exec(text);
  // A formatter may have moved a long title to the next line.
  if (match) return match.groups?.name ?? match.groups?.title ?? next?.text ?? "";
  return (isAnnotated && FUNCTION_NAME.exec(text)?.[1]) || null;
}

function simplified(name: string): string {
  return name
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "")
    .replace(/^test/, "");
}
