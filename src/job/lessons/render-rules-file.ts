import type { RootContent } from "mdast";
import { toString as textOf } from "mdast-util-to-string";
import type { Lesson } from "../../model/lessons.ts";
import { applyEdits, decodeText } from "../../text/encoding.ts";
import { parseMarkdown, spanOf } from "../../text/parse.ts";

const TITLE = "Lessons from reviews";

/** The file with a line for each lesson, under one heading. Its other bytes and its line endings stay as they are. */
export function withLessons(bytes: Buffer, lessons: readonly Pick<Lesson, "text">[]): Buffer {
  const text = decodeText(bytes);
  const lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
  const last = lastBlockOfSection(text);
  const end = text.slice(0, last && spanOf(last)[1]).replace(/[\r\n]+$/, "").length;
  const gap = last?.type === "list" ? [""] : ["", ""];
  const opening = last ? gap : [...(end > 0 ? gap : []), `## ${TITLE}`, ""];
  const lines = [...opening, ...lessons.map((lesson) => `- ${lesson.text}`), ...(end === text.length ? [""] : [])];
  return applyEdits(bytes, [{ start: end, end, text: lines.join(lineEnd) }]);
}

/** The last block under the lessons' heading, or that heading if nothing is under it. Undefined if there is no such heading. */
function lastBlockOfSection(text: string): RootContent | undefined {
  const blocks = parseMarkdown(text)?.children ?? [];
  const start = blocks.findIndex((it) => it.type === "heading" && textOf(it).toLowerCase() === TITLE.toLowerCase());
  if (start < 0) return undefined;
  return blocks.find((_, index) => index >= start && (blocks[index + 1]?.type ?? "heading") === "heading");
}
