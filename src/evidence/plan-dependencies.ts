import { firstChange } from "./first-change.ts";
import type { Flag, PackageChange } from "./flag.ts";
import { type Entry, isLockFile, isManifest, parseEntries } from "./parse-dependencies.ts";
import type { FileDiff } from "./parse-diff.ts";
import { essenceOf } from "./parse-tests.ts";

const MOST_PACKAGES = 3;
const LONGEST_TEXT = 60;

interface Edit {
  file: FileDiff;
  before: Entry[];
  after: Entry[];
}

/** Changes to what is installed, less those that only follow a new version of the project itself. */
export function planDependencies(files: readonly FileDiff[]): Flag[] {
  const edits = files
    .filter(({ path, oldPath }) => isManifest(path) || isManifest(oldPath) || isLockFile(path))
    .map((file) => ({ file, before: parseEntries(file, "before"), after: parseEntries(file, "after") }));
  const own = edits.flatMap(({ after }) => after.filter(({ isOwn }) => isOwn));
  const ownNames = new Set(own.map(({ name }) => name).filter(Boolean));
  const flagsOf = (all: Edit[]): Flag[] =>
    all.flatMap((edit) => flagOf(withoutOwnVersions(edit, ownNames, own.length > 0)));
  // A lock file is news only when no manifest explains it.
  const inManifests = flagsOf(edits.filter(({ file }) => !isLockFile(file.path)));
  return inManifests.length > 0 ? inManifests : flagsOf(edits.filter(({ file }) => isLockFile(file.path)));
}

/** Drops the lines of the repo's own packages in which nothing but a version number changed. */
function withoutOwnVersions({ file, before, after }: Edit, ownNames: ReadonlySet<string>, isBumped: boolean): Edit {
  const isOwn = ({ isOwn, name }: Entry): boolean => isOwn || ownNames.has(name);
  const shapeOf = ({ line }: Entry): string => essenceOf(line).replace(/\d+\.\d[\w.+-]*/g, "");
  const others = (entries: Entry[], otherSide: Entry[]): Entry[] => {
    const shapes = new Set(otherSide.filter(isOwn).map(shapeOf));
    return entries.filter((entry) => {
      // Composer's hash covers the project's version too.
      if (isBumped && entry.line.text.includes('"content-hash"')) return false;
      const isVersionField = entry.isOwn && /^\s*["<]?version\b/.test(entry.line.text) && !isLockFile(file.path);
      return !isVersionField && !(isOwn(entry) && shapes.has(shapeOf(entry)));
    });
  };
  return { file, before: others(before, after), after: others(after, before) };
}

function flagOf({ file, before, after }: Edit): Flag[] {
  const numbers = {
    before: new Set(before.map((it) => it.line.number)),
    after: new Set(after.map((it) => it.line.number)),
  };
  const [flag] =
    isLockFile(file.path) && file.hunks.length === 0
      ? firstChange("dependencies", file)
      : firstChange("dependencies", file, ({ number }, side) => numbers[side].has(number));
  const packages = packagesOf(before, after);
  if (!flag || packages.length === 0) return flag ? [flag] : [];
  return [{ ...flag, count: packages.length, packages: packages.slice(0, MOST_PACKAGES) }];
}

function packagesOf(before: readonly Entry[], after: readonly Entry[]): PackageChange[] {
  const [had, has] = [versionsOf(before), versionsOf(after)];
  return [...new Set([...has.keys(), ...had.keys()])]
    .map((name) => ({ name, from: had.get(name) ?? null, to: has.get(name) ?? null }))
    .filter(({ from, to }) => from !== to);
}

function versionsOf(entries: readonly Entry[]): Map<string, string> {
  const cut = (text: string): string => [...text].slice(0, LONGEST_TEXT).join("");
  return new Map(entries.filter(({ name }) => name).map(({ name, version }) => [cut(name), cut(version)]));
}
