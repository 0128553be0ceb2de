import { type Flag, type FlagKind, flagAt } from "./flag.ts";
import { changedLines, type FileDiff, type Line } from "./parse-diff.ts";
import { essenceOf } from "./parse-tests.ts";

/** A flag at the file's first changed line that `counts`. Without `counts`, any change to the file raises one. */
export function firstChange(
  kind: FlagKind,
  file: FileDiff,
  counts?: (line: Line, side: "before" | "after") => boolean,
): Flag[] {
  const [removed = [], added = []] = (["before", "after"] as const).map((side) =>
    changedLines(file, side).filter((line) => counts?.(line, side) ?? true),
  );
  // A line that only gained a comma, or changed places, is no change.
  const [had, has] = [new Set(removed.map(essenceOf)), new Set(added.map(essenceOf))];
  const come = added.find((line) => !counts || !had.has(essenceOf(line)));
  const gone = removed.find((line) => !counts || !has.has(essenceOf(line)));
  if (come) return [flagAt(kind, file.path, come.number, "new")];
  if (gone) return [flagAt(kind, file.oldPath, gone.number, "old")];
  return counts ? [] : [flagAt(kind, file.path, 1, file.deleted ? "old" : "new")];
}
