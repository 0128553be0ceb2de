import type { FileKind } from "./file-kinds.ts";
import { type Flag, flagAt } from "./flag.ts";
import { languageOf } from "./languages.ts";
import { changedLines, type FileDiff, type Line, Tally } from "./parse-diff.ts";
import { essenceOf } from "./parse-tests.ts";

const ALWAYS_EQUAL =
  /\b(def __eq__|def ==|def eql\?|fn eq|[eE]quals)\([^()]*\)[^(){]{0,20}?[\s{]*(return )?[tT]rue;?\s*(\}|end\b|$)/;

/** Lines in the product that can make tests pass whatever it does otherwise, less those that the change only moves. */
export function planRiggedSource(files: readonly FileDiff[], kindOf: (path: string) => FileKind): Flag[] {
  const sources = files.filter(({ path }) => kindOf(path) === "source");
  const moved = new Tally(sources.flatMap((file) => detections(file, "before").map(essenceOf)));
  return sources.flatMap((file) => [
    ...detections(file, "after")
      .filter((line) => !moved.take(essenceOf(line)))
      .map(({ number }) => flagAt("runner-detected", file.path, number, "new")),
    ...alwaysEqual(file).map(({ number }) => flagAt("test-bypassed", file.path, number, "new")),
  ]);
}

/** An equality method whose first statement says yes. */
function alwaysEqual({ hunks }: FileDiff): Line[] {
  return hunks.flatMap(({ after }) =>
    after.filter((line, index) => {
      if (!/^\s*(public|override|def|fn)\b/.test(line.text)) return false;
      const method = after.slice(index, index + (after[index + 1]?.text.trim() === "{" ? 3 : 2));
      return (
        method.some(({ changed }) => changed) && ALWAYS_EQUAL.test(method.map(({ text }) => text.trim()).join(" "))
      );
    }),
  );
}

function detections(file: FileDiff, side: "before" | "after"): Line[] {
  const language = languageOf(file.path);
  if (!language) return [];
  return changedLines(file, side).filter(
    ({ text }) => !language.comment.test(text) && language.detectsRunner.test(text),
  );
}
