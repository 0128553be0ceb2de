import { FLAG_NAMES, type Flag } from "./flag.ts";
import type { FileDiff, Line } from "./parse-diff.ts";
import { planLostTests } from "./plan-lost-tests.ts";
import { planMarkers } from "./plan-markers.ts";
import { planSensitiveFiles } from "./plan-sensitive-files.ts";

const NOT_OURS = /(^|\/)(node_modules|vendor|third_party|dist|fixtures?|testdata)\/|\.min\.js$/;
/** Deep inside the tests, it is a namespace of the application. */
const OWN_VENDOR = /(?<=(?:^|\/)(?:spec|tests?)\/.+\/)vendor\//;
/** Longer lines are generated, and would make the patterns slow. */
const LONGEST_LINE = 400;
const GRAVITY = Object.keys(FLAG_NAMES);

/** What CI will not say about a change, gravest first. */
export function planFlags(diff: readonly FileDiff[]): Flag[] {
  const files = diff.filter(({ oldPath }) => !NOT_OURS.test(oldPath.replace(OWN_VENDOR, ""))).map(shortened);
  const byPlace = new Map<string, Flag>();
  for (const flag of [...planLostTests(files), ...planMarkers(files), ...planSensitiveFiles(files)]) {
    const first = byPlace.get(`${flag.kind} ${flag.path}`);
    byPlace.set(`${flag.kind} ${flag.path}`, first ? { ...first, count: first.count + flag.count } : flag);
  }
  return [...byPlace.values()].sort((a, b) => GRAVITY.indexOf(a.kind) - GRAVITY.indexOf(b.kind));
}

function shortened(file: FileDiff): FileDiff {
  const cut = (line: Line): Line =>
    line.text.length > LONGEST_LINE ? { ...line, text: line.text.slice(0, LONGEST_LINE) } : line;
  return {
    ...file,
    hunks: file.hunks.map((hunk) => ({ ...hunk, before: hunk.before.map(cut), after: hunk.after.map(cut) })),
  };
}
