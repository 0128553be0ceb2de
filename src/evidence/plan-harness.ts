import type { FileKind } from "./file-kinds.ts";
import { firstChange } from "./first-change.ts";
import type { Flag } from "./flag.ts";
import { languageOf } from "./languages.ts";
import { depthOf, parseCode } from "./parse-code.ts";
import { isManifest } from "./parse-dependencies.ts";
import { changedLines, type FileDiff, linesOf } from "./parse-diff.ts";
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
  [/(^|\/)\.(npm|yarn)rc(\.yml)?$/, /^(script-shell|node-options|if-present)\b/],
  [
    /(^|\/)pom\.xml$/,
    /<plugin> <configuration>.*<((test)?([eE]x|[iI]n)cludes?|(excludedG|g)roups|skip|test|enableAssertions)>/,
  ],
  [/\.gradle(\.kts)?$/, /\b(test|Test)\b.*\b((ex|in)clude\w*|onlyIf|enableAssertions|(isE|e)nabled)\b/],
  [/\.(csproj|props)$/, /<Compile Remove=|<IsTestProject>false|<VSTestTestCaseFilter>|<RunSettingsFilePath>/],
];
/** A new module is left out of Go's `./...`, and Jest uses a mock of a package without being asked. */
const FOUND_BY_PRESENCE = /\/go\.mod$|(^|\/)__mocks__\//;
/** Code among the tests that runs around all of them. */
const GLOBAL_HOOK =
  /^func TestMain\(|\bm\.Run\(\)|^\s*(RSpec\.configure\b|config\.(before|around|filter_run\w*)\b|pytest_plugins\b|\[(ModuleInitializer|SetUpFixture|AssemblyInitialize)\])/;
const COMMENT = /^\s*(#(?!!)|\/\/|$)/;

export function holdsTestSettings(path: string): boolean {
  return TEST_SETTINGS.some(([files]) => files.test(path));
}

/** Changes to what decides which tests run, and how. */
export function planHarness(files: readonly FileDiff[], kindOf: (path: string) => FileKind): Flag[] {
  return files.flatMap((file) => {
    if (kindOf(file.path) === "harness" || kindOf(file.oldPath) === "harness")
      return changesOnlyComments(file) ? [] : firstChange("harness-changed", file);
    if (file.created && FOUND_BY_PRESENCE.test(file.path)) return firstChange("harness-changed", file);
    if (kindOf(file.path) !== "test") return changedSettings(file);
    return firstChange("harness-changed", file, ({ text }) => GLOBAL_HOOK.test(text));
  });
}

function changesOnlyComments(file: FileDiff): boolean {
  if (file.hunks.length === 0 || file.path !== file.oldPath) return false;
  const language = languageOf(file.path);
  const [before, after] = (["before", "after"] as const).map((side) => {
    if (!language) return changedLines(file, side).flatMap(({ text }) => (COMMENT.test(text) ? [] : [text]));
    // A line with nothing but a string, outside any brackets, is a docstring.
    const lines = parseCode(linesOf(file, side), language);
    let depth = 0;
    return lines.flatMap(({ code, text }) => {
      depth += depthOf(code);
      return /^\s*("")?\s*$/.test(code) && (depth === 0 || COMMENT.test(text)) ? [] : [text];
    });
  });
  return before?.join("\n") === after?.join("\n");
}

function changedSettings(file: FileDiff): Flag[] {
  const [, settings] = TEST_SETTINGS.find(([files]) => files.test(file.path)) ?? [];
  if (!settings || (file.created && isManifest(file.path))) return [];
  const [before, after] = (["before", "after"] as const).map((side) => parseSections(linesOf(file, side), file.path));
  return firstChange("harness-changed", file, ({ number, text }, side) => {
    const sections = (side === "before" ? before : after)?.get(number) ?? [];
    return !COMMENT.test(text) && settings.test([...sections, text.trim()].join(" "));
  });
}
