import type { FileKind } from "./file-kinds.ts";
import { firstChange } from "./first-change.ts";
import type { Flag } from "./flag.ts";
import { changedLines, type FileDiff } from "./parse-diff.ts";

/** Files that hold recorded output, where one more line is a different result. */
const OUTPUT = /snapshots?_*\/|golden|\.(snap|ambr)$|\.(approved|verified|expected)\b/;
const NEW_SNAPSHOT = /^(exports\[|# name: )/;

/** Snapshots, golden files and fixtures that are rewritten or deleted. New ones, and new entries, take nothing away. */
export function planSamples(files: readonly FileDiff[], kindOf: (path: string) => FileKind): Flag[] {
  return files
    .filter((file) => !file.created && kindOf(file.oldPath) === "sample" && isRewritten(file))
    .flatMap((file) => firstChange("sample-changed", file));
}

function isRewritten(file: FileDiff): boolean {
  if (file.deleted || file.isOpaque || changedLines(file, "before").some(({ text }) => text.trim())) return true;
  if (!OUTPUT.test(file.oldPath)) return false;
  // A snapshot that is moved away is written afresh by the next run.
  if (!OUTPUT.test(file.path)) return true;
  return file.hunks.some(({ after }) => !after.some(({ changed, text }) => changed && NEW_SNAPSHOT.test(text)));
}
