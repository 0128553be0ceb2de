import * as z from "zod";
import { holdSchema, needsOwner } from "../../model/hold.ts";
import { bullets, collapsed, literalTitle, paragraphs } from "../../text/escape.ts";
import { renderSome } from "../../text/plain-text.ts";
import { renderQuestions } from "../merge-order/render-review.ts";
import { questionSchema } from "../merge-order/review.ts";

/** An issue, a pull request or a whole repo. `detail` says what is done to it, or why it waits. */
const entrySchema = holdSchema.omit({ reason: true });
export type BoardEntry = z.infer<typeof entrySchema>;

/** A pull request that waits for review, or a chain of them in the order in which they are merged. */
const reviewSchema = entrySchema.pick({ repo: true, isPrivate: true }).extend({
  pulls: z.array(z.object({ number: z.number(), title: z.string(), url: z.string() })),
});

export const boardSchema = z.object({
  reviews: z.array(reviewSchema).default([]),
  running: z.array(entrySchema),
  queue: z.array(entrySchema),
  holds: z.array(holdSchema),
  questions: z.array(questionSchema),
});
export type Board = z.infer<typeof boardSchema>;

const MOST_LISTED = 10;
const MOST_FOLDED = 40;
const MOST_REASONS = 25;
const MOST_NAMED = 5;

/** What needs the owner comes first. It has no time in it, so that equal boards read the same. */
export function renderBoard({
  running,
  queue,
  holds,
  questions,
  reviews,
  usage,
}: Board & { usage?: string | null }): string {
  const next = queue.slice(0, MOST_LISTED).map((entry, index) => `${index + 1}. ${renderEntry(entry)}`);
  return paragraphs(
    renderQuestions(questions, MOST_REASONS),
    renderUrgent(holds.filter(needsOwner)),
    renderReviews(reviews),
    running.length > 0 ? `#### 🔨 Running\n${bullets(running.map(renderEntry))}` : "#### 💤 Nothing is running",
    queue.length > 0 && `#### Next (${queue.length})\n${next.join("\n")}`,
    queue.length > MOST_LISTED && `and ${queue.length - MOST_LISTED} more`,
    renderHolds(holds.filter((hold) => !needsOwner(hold))),
    usage,
  );
}

function renderUrgent(holds: Board["holds"]): string | null {
  const lines = holds.map((hold) => `${renderEntry({ ...hold, detail: "" })}\n  ${hold.detail}`);
  return renderSection(`⚠️ Needs you (${holds.length})`, lines);
}

function renderReviews(reviews: Board["reviews"]): string | null {
  const lines = reviews.map(({ pulls, ...about }) => {
    const entries = pulls.map((pull) => renderEntry({ ...about, ...pull, detail: "" }));
    if (entries.length === 1) return entries.join("");
    const members = entries.map((entry, index) => `  ${index + 1}. ${entry}`);
    return [`🔗 A chain of ${entries.length}, to merge in this order`, ...members].join("\n");
  });
  return renderSection(`👀 Waiting for your review (${reviews.flatMap(({ pulls }) => pulls).length})`, lines);
}

/** The first few lines, and some more behind a fold. Null if there are none. */
function renderSection(heading: string, lines: readonly string[]): string | null {
  const [first, rest] = [lines.slice(0, MOST_LISTED), lines.slice(MOST_LISTED)];
  const folded =
    rest.length > MOST_FOLDED ? [...rest.slice(0, MOST_FOLDED), `and ${rest.length - MOST_FOLDED} more`] : rest;
  if (lines.length === 0) return null;
  return paragraphs(
    `#### ${heading}\n${bullets(first)}`,
    rest.length > 0 && collapsed(`${rest.length} more`, bullets(folded)),
  );
}

function renderEntry(entry: BoardEntry): string {
  return `${renderName(entry)} ${literalTitle(entry.title, 60)}`.trim() + (entry.detail && ` · ${entry.detail}`);
}

function renderName({ repo, number, url }: BoardEntry): string {
  return number === null ? `**${repo}**` : `[${repo}#${number}](${url})`;
}

/** Many wait for the same reason, which is then given once. */
function renderHolds(holds: readonly BoardEntry[]): string | null {
  const reasons = [...new Set(holds.map(({ detail }) => detail))];
  const lines = reasons.slice(0, MOST_REASONS).map((reason) => {
    const group = holds.filter(({ detail }) => detail === reason);
    const names = renderSome(group.map(renderName), MOST_NAMED);
    return `${group.length === 1 ? renderEntry({ ...(group[0] as BoardEntry), detail: "" }) : names}\n  ${reason}`;
  });
  if (reasons.length > MOST_REASONS) lines.push("and more; see `ralph run --dry-run`");
  if (lines.length > MOST_LISTED) return collapsed(`<b>Held (${holds.length})</b>`, bullets(lines));
  return lines.length > 0 ? `#### Held (${holds.length})\n${bullets(lines)}` : null;
}
