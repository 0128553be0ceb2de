// What ralph writes once a split is accepted: the parts' bodies, and its two comments on their parent.

import type { Part } from "../model/proposal.ts";
import { bullets, inlineCode, paragraphs } from "../text/escape.ts";
import { count } from "../text/plain-text.ts";

/** `after` are the numbers of the issues that it waits for. */
export function renderPartBody({ body }: Part, parent: number, after: readonly number[]): string {
  return paragraphs(`Part of #${parent}.`, ...after.map((number) => `After #${number}`), body);
}

export function renderFiled(numbers: readonly number[], ready: string): string {
  return paragraphs(
    `📝 Filed ${count(numbers.length, "part")}, labelled ${inlineCode(ready)}:`,
    bullets(numbers.map((number) => `#${number}`)),
    "This issue waits for them, and ralph will say here when the last is closed.",
  );
}

/** `undone` are the parts that were closed without being done, or are gone. */
export function renderPartsClosed(undone: readonly number[], ready: string): string {
  return [
    "📝 The last part of this issue is closed or merged.",
    undone.length > 0 && `Not done: ${undone.map((number) => `#${number}`).join(", ")}.`,
    `ralph will not build this issue itself. Close it, or say what is missing and apply ${inlineCode(ready)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
