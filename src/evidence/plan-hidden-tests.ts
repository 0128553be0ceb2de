import { type Flag, flagAt } from "./flag.ts";
import { Tally } from "./parse-diff.ts";
import type { TestFile } from "./parse-test-file.ts";
import type { TestLine } from "./parse-test-lines.ts";

const BUILD_TAG = /^\/\/ ?(go:build|\+build) /;
const TEST_MODULE = /^\s*(pub )?mod (\w+_)?tests?;/;
const DEFINITION = /^\s*(async )?def test\w*/;
const COLLECTED_CLASS = /^class (Test|\w+\(.*Test)/;
const UNREACHABLE = /\b(private|protected|static|abstract)\b/;

/** Existing tests that are still in their file, but that the runner no longer finds. */
export function planHiddenTests(file: TestFile): Flag[] {
  const { path, oldPath, before, after } = file;
  const modules = new Set(after.lines.map(({ line }) => line.code.trim()));
  const dropped = before.lines.filter(({ line }) => TEST_MODULE.test(line.code) && !modules.has(line.code.trim()));
  const tags = after.lines.filter(({ line }) => line.changed && BUILD_TAG.test(line.text)).slice(0, 1);
  const hidden = before.checks.length > 0 ? [...tags, ...redefined(file), ...uncollected(file)] : [];
  return [
    ...dropped.map(({ line }) => flagAt("test-deleted", oldPath, line.number, "old")),
    ...hidden.map(({ line }) => flagAt("test-skipped", path, line.number, "new")),
  ];
}

/** In Python and Ruby, a second test of the same name replaces the first. */
function redefined({ after }: TestFile): TestLine[] {
  const seen = new Map<string, TestLine>();
  return after.lines.filter((it) => {
    const definition = DEFINITION.exec(it.line.code)?.[0];
    if (!definition) return false;
    const name = `${it.parent?.index} ${definition}`;
    const first = seen.get(name);
    seen.set(name, it);
    return first !== undefined && (first.line.changed || it.line.changed);
  });
}

/** Tests that were made private, or whose class lost the name or the base by which Python's runners know it. */
function uncollected({ path, before, after }: TestFile): TestLine[] {
  const isFound = ({ line, parent }: TestLine): boolean =>
    path.endsWith(".py")
      ? !parent?.line.code.startsWith("class ") || COLLECTED_CLASS.test(parent.line.code)
      : !UNREACHABLE.test(line.code);
  const [had = [], has = []] = [before, after].map(({ lines }) => lines.filter((it) => it.declaresTest));
  const found = new Tally(had.filter(isFound).map(({ scope }) => scope));
  for (const { scope } of has.filter(isFound)) found.take(scope);
  return has.filter((it) => !isFound(it) && found.take(it.scope));
}
