import type { FileKind } from "./file-kinds.ts";
import { firstChange } from "./first-change.ts";
import type { Flag } from "./flag.ts";
import { changedLines, type FileDiff } from "./parse-diff.ts";

/** Snapshots, golden files and fixtures that are rewritten or deleted. New ones, and new lines, take nothing away. */
export function planSamples(files: readonly FileDiff[], kindOf: (path: string) => FileKind): Flag[] {
  return (
    files
      .filter((file) => !file.created && kindOf(file.oldPath) === "sample")
      // A snapshot that is moved away is written afresh by the next run.
      .filter((file) => isRewritten(file) || kindOf(file.path) !== "sample")
      .flatMap((file) => firstChange("sample-changed", file))
  );
}

function isRewritten(file: FileDiff): boolean {
  return file.deleted || file.isOpaque || changedLines(file, "before").some(({ text }) => text.trim());
}
