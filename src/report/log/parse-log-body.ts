// The log issue's body is ralph's, but the owner can edit it. What they type above or below ralph's part is their note.

import type { Login } from "../../github/shapes.ts";
import type { Viewer } from "../../model/viewer.ts";
import { HEADER, MAX_POST, type PostKey, parseKey, renderPost } from "../../posts/post.ts";
import { paragraphs } from "../../text/escape.ts";
import { truncate } from "../../text/plain-text.ts";

export const LOG_KEY = "log";
export const INTRODUCTION =
  "ralph writes one comment here for each night, and keeps it up to date. Close this issue to start a fresh log.";

/** Ends ralph's part. It is inside the footer, so that nothing gets typed between the two. */
const END = "<!-- ralph:end --></sub>";
const KEY_LINE = /^<!-- ralph \{.*"key":"log".*$/m;
const FENCE = /^ {0,3}(```|~~~)/gm;

interface Notes {
  above: string;
  below: string;
}

/** Null unless the issue is a log. One that only quotes a log, in a quotation or a code block, is none. */
export function parseLogBody(
  { author, body }: { author: Login; body: string },
  viewer: Viewer,
): (Notes & { key: PostKey }) | null {
  const start = KEY_LINE.exec(body)?.index;
  if (start === undefined) return null;
  const [before, rest] = [body.slice(0, start), body.slice(start)];
  const key = parseKey({ author, body: `${HEADER}\n${rest}` }, viewer);
  if (key?.key !== LOG_KEY || (before.match(FENCE)?.length ?? 0) % 2 === 1) return null;
  return { key, above: trimLines(before.replace(HEADER, "")), below: trimLines(rest.slice(endOf(rest))) };
}

/** A body without the mark ends in the introduction. If the owner has deleted that too, the rest counts as ralph's. */
function endOf(text: string): number {
  const footer = /^<sub>.*?<!-- ralph:end --><\/sub>/m.exec(text);
  if (footer) return footer.index + footer[0].length;
  const ending = [`${INTRODUCTION}</sub>`, INTRODUCTION].find((it) => text.includes(it));
  return ending ? text.indexOf(ending) + ending.length : text.length;
}

/** Keeps the indentation of the first line, which has a meaning in Markdown. */
function trimLines(text: string): string {
  return text.trimEnd().replace(/^\s*\n/, "");
}

/** If it all does not fit, the board is cut and not a note. `held` is the board's fingerprint. */
export function renderLogBody({ above, below }: Notes, held: string, board: string, footer: string): string {
  const room = Math.max(1, MAX_POST - 1000 - above.length - below.length);
  const own = renderPost({ key: LOG_KEY, held }, paragraphs(truncate(board, room), `<sub>${footer}${END}`));
  return [above, own, below].filter(Boolean).join("\n\n");
}
