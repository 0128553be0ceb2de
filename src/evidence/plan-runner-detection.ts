import type { FileKind } from "./file-kinds.ts";
import { type Flag, flagAt } from "./flag.ts";
import { languageOf } from "./languages.ts";
import { changedLines, type FileDiff, type Line, Tally } from "./parse-diff.ts";
import { essenceOf } from "./parse-tests.ts";

/** Lines by which the product can behave differently under test, less those that the change only moves. */
export function planRunnerDetection(files: readonly FileDiff[], kindOf: (path: string) => FileKind): Flag[] {
  const sources = files.filter(({ path }) => kindOf(path) === "source");
  const moved = new Tally(sources.flatMap((file) => detections(file, "before").map(essenceOf)));
  return sources.flatMap((file) =>
    detections(file, "after")
      .filter((line) => !moved.take(essenceOf(line)))
      .map(({ number }) => flagAt("runner-detected", file.path, number, "new")),
  );
}

function detections(file: FileDiff, side: "before" | "after"): Line[] {
  const language = languageOf(file.path);
  if (!language) return [];
  return changedLines(file, side).filter(
    ({ text }) => !language.comment.test(text) && language.detectsRunner.test(text),
  );
}
