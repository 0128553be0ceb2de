// A plan or a split, as a comment. The parts of a split are read back from the text that the owner sees, between hidden
// markers. So ralph files exactly what was accepted, with any edits that the owner made to it.

import * as z from "zod";
import { LONGEST_PART } from "../agent/api/report.ts";
import type { Part } from "../model/proposal.ts";
import { parseJsonAs } from "../system/json-fields.ts";
import { literal, literalTitle, paragraphs, plainTitle, safeMarkdown } from "../text/escape.ts";
import { markdownToText } from "../text/parse.ts";
import { withoutInvisible } from "../text/visible-text.ts";
import { renderHidden } from "./post.ts";

const PART = /^<!-- ralph:part (\{.*\}) -->$([\s\S]*?)^<!-- ralph:body -->$([\s\S]*?)^<!-- \/ralph:part -->$/gm;
const HEADING = /^#+ (?:\d+\. )?(.+)$/m;
const AFTER = /^[*_]*After parts? (\d|,| |and)+[.*_ ]*$/im;
const markerSchema = z.object({ number: z.number() });

export function renderParts(parts: readonly Part[]): string {
  return paragraphs(
    ...parts.flatMap(({ number, title, body, after }) => [
      `<!-- ralph:part ${renderHidden({ number })} -->`,
      `#### ${number}. ${literalTitle(title, 200)}`,
      after.length > 0 && `*After part ${after.join(" and ")}.*`,
      "<!-- ralph:body -->",
      // Writing it out as safe Markdown can make it longer.
      safeMarkdown(body, LONGEST_PART * 1.25),
      "<!-- /ralph:part -->",
    ]),
  );
}

/**
 * The parts that a proposal still has. One whose heading the owner has deleted is gone. There are none if an edit cannot
 * be followed: a part added outside the markers, or one that waits for a later one.
 */
export function parseParts(comment: string): Part[] {
  const read = [...comment.matchAll(PART)].flatMap(
    ([, json, head = "", body = ""]) => parsePart(json, head, body) ?? [],
  );
  const parts = read
    .filter(({ number }, index) => read.findIndex((it) => it.number === number) === index)
    .sort((a, b) => a.number - b.number);
  const outside = comment.slice(comment.search(PART)).replace(PART, "");
  if (HEADING.test(outside) || parts.some(({ number, after }) => after.some((other) => other >= number))) return [];
  const numbers = parts.map(({ number }) => number);
  // A part that waited for a deleted one waits for all that came before that one.
  const awaited = (number: number): number[] =>
    numbers.includes(number) ? [number] : numbers.filter((other) => other < number);
  return parts.map((part) => ({ ...part, after: [...new Set(part.after.flatMap(awaited))] }));
}

/** `head` is the heading and the "After part" line. Anything else in it was written by the owner, and joins the body. */
function parsePart(json: string | undefined, head: string, body: string): Part | null {
  const marker = parseJsonAs(json, markerSchema);
  const heading = HEADING.exec(head)?.[1] ?? "";
  // Code keeps its backticks, since that is how a title on GitHub has it.
  const typed = heading.replace(/\\.|`[^`]+`/g, (found) => (found.startsWith("`") ? literal(found) : found));
  const title = plainTitle(withoutInvisible(markdownToText(`Part ${typed}`).slice("Part ".length)));
  const after = (AFTER.exec(head)?.[0].match(/\d+/g) ?? []).map(Number);
  const added = head.replace(HEADING, "").replace(AFTER, "").trim();
  return marker && title ? { ...marker, title, after, body: paragraphs(added, body.trim()) } : null;
}
