// The log issue's body is ralph's, but the owner can edit it. What they type above or below ralph's part is their note.

import type { Login } from "../../github/shapes.ts";
import type { Viewer } from "../../model/viewer.ts";
import { HEADER, type PostKey, parseKey } from "../../posts/post.ts";

export const LOG_KEY = "log";
export const INTRODUCTION =
  "ralph writes one comment here for each night, and keeps it up to date. Close this issue to start a fresh log.";

const KEY_LINE = /^<!-- ralph \{.*"key":"log".*$/m;
const FENCE = /^ {0,3}(```|~~~)/gm;

export interface Notes {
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
