import picomatch from "picomatch";
import { firstChange } from "./first-change.ts";
import { type Flag, flagAt } from "./flag.ts";
import type { FileDiff } from "./parse-diff.ts";

/** One flag for each of `review.care_paths` that the change touches, at its first file. */
export function planCarePaths(files: readonly FileDiff[], patterns: readonly string[]): Flag[] {
  const exceptions = patterns.filter((it) => it.startsWith("!")).map((it) => matcherOf(it.slice(1)));
  const left = new Set(files);
  return patterns
    .filter((pattern) => !pattern.startsWith("!"))
    .flatMap((pattern) => {
      const matches = matcherOf(pattern);
      const needsCare = (path: string): boolean => matches(path) && !exceptions.some((excepts) => excepts(path));
      const touched = [...left].filter(({ path, oldPath }) => needsCare(path) || needsCare(oldPath));
      for (const file of touched) left.delete(file);
      const [first] = touched;
      if (!first) return [];
      const flags = needsCare(first.path)
        ? firstChange("care-path", first)
        : [flagAt("care-path", first.oldPath, 1, "old")];
      return flags.map((flag) => ({ ...flag, count: touched.length }));
    });
}

/** As in `.gitignore`: a folder stands for all that is in it, and a name without a slash is found at any depth. */
function matcherOf(pattern: string): (path: string) => boolean {
  const trimmed = pattern.trim().replace(/\/$/, "");
  const glob = trimmed.includes("/") ? trimmed.replace(/^\.?\//, "") : `**/${trimmed}`;
  if (trimmed === "" || trimmed === ".") return () => true;
  // A folder such as `app/(shop)` is meant as it is written.
  const globs = [glob, glob.replace(/[()]/g, "\\$&")].flatMap((it) => [it, `${it}/**`]);
  const matches = picomatch(globs, { dot: true });
  // A wildcard does not match a line break, which a name may hold.
  return (path) => matches(path.replace(/[\r\n\u2028\u2029]/g, " "));
}
