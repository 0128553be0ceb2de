import type { CommentRange } from "../../github/pulls.ts";
import { inlineCode } from "../../text/escape.ts";
import { tail } from "../../text/plain-text.ts";
import { withoutInvisible } from "../../text/visible-text.ts";

/** A job that an earlier release stored has no range and no sides. */
type StoredRange = Pick<CommentRange, "path" | "line" | "isOutdated"> & {
  [Field in "startLine" | "side" | "startSide"]?: CommentRange[Field] | undefined;
};

/** How much of a hunk is shown above the lines that a comment is on. */
const CONTEXT_LIMIT = 3000;

/** Such as "`map.ts`, lines 3 to 5". */
export function renderPlace(place: StoredRange): string {
  const outdated = place.isOutdated ? " (the code there has changed since)" : "";
  return `${inlineCode(withoutInvisible(place.path), 500)}${renderLines(place)}${outdated}`;
}

function renderLines({ line, startLine, side = "RIGHT", startSide = side }: StoredRange): string {
  if (line === null) return "";
  const [before, after] = [" of the file before this pull request", " of the file after it"];
  if (startLine && startSide !== side) {
    const [from, to] = side === "RIGHT" ? [before, after] : [" of the new file", before];
    return `, from line ${startLine}${from} to line ${line}${to}`;
  }
  const lines = startLine && startLine !== line ? `lines ${startLine} to ${line}` : `line ${line}`;
  return `, ${lines}${side === "LEFT" ? before : ""}`;
}

/** The end of a hunk, which is where GitHub puts the comment's last line: all of its range, and some lines above. */
export function trimHunk(hunk: string, { line, startLine, side }: StoredRange): string {
  const otherSide = side === "LEFT" ? "+" : "-";
  let missing = line !== null && startLine ? Math.abs(line - startLine) + 1 : 1;
  let size = 0;
  for (const row of hunk.split("\n").toReversed()) {
    if (missing === 0) break;
    size += row.length + 1;
    if (!row.startsWith(otherSide)) missing--;
  }
  return tail(hunk, size + CONTEXT_LIMIT);
}
