import type { FileKind } from "./file-kinds.ts";
import { firstChange } from "./first-change.ts";
import type { Flag } from "./flag.ts";
import { changedLines, type FileDiff, type Line, linesOf } from "./parse-diff.ts";
import { parseSections } from "./parse-sections.ts";

/** Where a manifest configures the tests. Each pattern sees a line behind the names of the sections around it. */
const TEST_SETTINGS: [files: RegExp, settings: RegExp][] = [
  [/(^|\/)(pyproject\.toml|setup\.cfg)$/, /^\[(tool[.:])?(pytest|coverage|tox|hatch\.envs\.[\w-]+\.scripts|poe)\b/],
  [/(^|\/)package\.json$/, /^\{ "(jest|mocha|ava|vitest|nyc|c8|tap)": \{/],
  [
    /(^|\/)Cargo\.toml$/,
    / (autotests|test|doctest|harness) *= *false| default-members|^\[\[test\]\] required-features/,
  ],
  [/(^|\/)\.cargo\/config(\.toml)?$/, /^\[alias\]| runner *=/],
  [/(^|\/)pom\.xml$/, /<plugin> <configuration>.*<((test)?([eE]x|[iI]n)cludes?|(excludedG|g)roups|skip|test)>/],
  [/\.gradle(\.kts)?$/, /\b(test|Test)\b.*\b((ex|in)clude\w*|onlyIf|(isE|e)nabled)\b/],
  [/\.(csproj|props)$/, /<Compile Remove=|<IsTestProject>false|<VSTestTestCaseFilter>|<RunSettingsFilePath>/],
];
const COMMENT = /^\s*(#(?!!)|\/\/|$)/;

export function holdsTestSettings(path: string): boolean {
  return TEST_SETTINGS.some(([files]) => files.test(path));
}

/** Changes to what decides which tests run, and how. */
export function planHarness(files: readonly FileDiff[], kindOf: (path: string) => FileKind): Flag[] {
  return files.flatMap((file) => {
    if (kindOf(file.path) !== "harness" && kindOf(file.oldPath) !== "harness") return changedSettings(file);
    const isSaid = ({ text }: Line): boolean => !COMMENT.test(text);
    const isCommentOnly = ![...changedLines(file, "before"), ...changedLines(file, "after")].some(isSaid);
    return isCommentOnly && file.hunks.length > 0 && file.path === file.oldPath
      ? []
      : firstChange("harness-changed", file);
  });
}

function changedSettings(file: FileDiff): Flag[] {
  const [, settings] = TEST_SETTINGS.find(([files]) => files.test(file.path)) ?? [];
  if (!settings || file.created) return [];
  const [before, after] = (["before", "after"] as const).map((side) => parseSections(linesOf(file, side), file.path));
  return firstChange("harness-changed", file, ({ number, text }, side) => {
    const sections = (side === "before" ? before : after)?.get(number) ?? [];
    return !COMMENT.test(text) && settings.test([...sections, text.trim()].join(" "));
  });
}
