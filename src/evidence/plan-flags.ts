import type { FileKind } from "./file-kinds.ts";
import { FLAG_NAMES, type Flag } from "./flag.ts";
import { languageOf, mayHoldTests } from "./languages.ts";
import { isManifest } from "./parse-dependencies.ts";
import { type FileDiff, shortened } from "./parse-diff.ts";
import { parseTestFile } from "./parse-test-file.ts";
import { planAssertions } from "./plan-assertions.ts";
import { planBypasses } from "./plan-bypasses.ts";
import { planCarePaths } from "./plan-care-paths.ts";
import { planDependencies } from "./plan-dependencies.ts";
import { holdsTestSettings, planHarness } from "./plan-harness.ts";
import { planHiddenTests } from "./plan-hidden-tests.ts";
import { planLostTests } from "./plan-lost-tests.ts";
import { planMarkers } from "./plan-markers.ts";
import { planRiggedSource } from "./plan-rigged-source.ts";
import { planSamples } from "./plan-samples.ts";
import { planSensitiveFiles } from "./plan-sensitive-files.ts";
import { planStandIns } from "./plan-stand-ins.ts";

/** Raise it with any change to the rules, so that the flags of open pull requests are worked out again. */
export const RULES_VERSION = 2;

const VENDORED = /(^|\/)(node_modules|vendor|third_party|dist)\/|\.min\.js$/;
/** Deep inside the tests, it is a namespace of the application. */
const OWN_VENDOR = /(?<=(?:^|\/)(?:spec|tests?)\/.+\/)vendor\//;
const FIXTURES = /(^|\/)(fixtures?|testdata)\//;
const GRAVITY = Object.keys(FLAG_NAMES);

interface Context {
  kindOf: (path: string) => FileKind;
  carePaths: readonly string[];
}

/** What CI will not say about a change, gravest first. */
export function planFlags(diff: readonly FileDiff[], { kindOf, carePaths }: Context): Flag[] {
  const ours = diff.filter(({ oldPath }) => !VENDORED.test(oldPath.replace(OWN_VENDOR, ""))).map(withShortLines);
  const files = ours.filter(({ oldPath }) => !FIXTURES.test(oldPath));
  const tests = files.filter((file) => holdsTests(file, kindOf)).flatMap((file) => parseTestFile(file) ?? []);
  const lost = planLostTests(files);
  return countedByFile([
    ...lost.flags,
    ...planMarkers(files),
    ...planAssertions(tests, lost.names),
    ...tests.flatMap(planBypasses),
    ...tests.flatMap(planHiddenTests),
    ...planStandIns(tests),
    ...planRiggedSource(files, kindOf),
    ...planHarness(files, kindOf),
    ...planSamples(ours, kindOf),
    ...planSensitiveFiles(files),
    ...planDependencies(files),
    ...planCarePaths(diff, carePaths),
  ]).sort((a, b) => GRAVITY.indexOf(a.kind) - GRAVITY.indexOf(b.kind));
}

/** Whether some rule reads more of the file than its hunks. */
export function needsOldText(file: FileDiff, kindOf: Context["kindOf"]): boolean {
  return (
    holdsTests(file, kindOf) || isManifest(file.path) || holdsTestSettings(file.path) || kindOf(file.path) === "harness"
  );
}

function holdsTests({ path }: FileDiff, kindOf: Context["kindOf"]): boolean {
  return mayHoldTests(path) || (kindOf(path) === "test" && languageOf(path) !== undefined);
}

function countedByFile(flags: readonly Flag[]): Flag[] {
  const byPlace = new Map<string, Flag>();
  for (const flag of flags) {
    const first = byPlace.get(`${flag.kind} ${flag.path}`);
    byPlace.set(`${flag.kind} ${flag.path}`, first ? { ...first, count: first.count + flag.count } : flag);
  }
  return [...byPlace.values()];
}

function withShortLines(file: FileDiff): FileDiff {
  const hunks = file.hunks.map((hunk) => ({
    ...hunk,
    before: hunk.before.map(shortened),
    after: hunk.after.map(shortened),
  }));
  return { ...file, hunks };
}
