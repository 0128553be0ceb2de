import * as z from "zod";
import { holdSchema } from "../../model/hold.ts";
import { bullets, collapsed, literal, paragraphs } from "../../text/escape.ts";
import { renderSome } from "../../text/plain-text.ts";
import { renderQuestions } from "../merge-order/render-review.ts";
import { questionSchema } from "../merge-order/review.ts";

/** An issue, a pull request or a whole repo. `detail` says what is done to it, or why it waits. */
const entrySchema = holdSchema.omit({ reason: true });
export type BoardEntry = z.infer<typeof entrySchema>;

/** Pull requests that build on each other, in the order in which they are merged. */
const chainSchema = entrySchema.pick({ repo: true, isPrivate: true }).extend({
  pulls: z.array(z.object({ number: z.number(), title: z.string(), url: z.string() })),
});

export const boardSchema = z.object({
  chains: z.array(chainSchema).default([]),
  running: z.array(entrySchema),
  queue: z.array(entrySchema),
  holds: z.array(holdSchema),
  questions: z.array(questionSchema),
});
export type Board = z.infer<typeof boardSchema>;

const MOST_LISTED = 10;
const MOST_REASONS = 25;
const MOST_NAMED = 5;

/** It has no time in it, so that equal boards read the same. */
export function renderBoard({
  running,
  queue,
  holds,
  questions,
  chains,
  usage,
}: Board & { usage?: string | null }): string {
  const next = queue.slice(0, MOST_LISTED).map((entry, index) => `${index + 1}. ${renderEntry(entry)}`);
  return paragraphs(
    running.length > 0 ? `#### 🔨 Running\n${bullets(running.map(renderEntry))}` : "#### 💤 Nothing is running",
    renderQuestions(questions, MOST_REASONS),
    ...chains.slice(0, MOST_LISTED).map(renderChain),
    chains.length > MOST_LISTED && `and ${chains.length - MOST_LISTED} more chains`,
    queue.length > 0 && `#### Next (${queue.length})\n${next.join("\n")}`,
    queue.length > MOST_LISTED && `and ${queue.length - MOST_LISTED} more`,
    renderHolds(holds),
    usage,
  );
}

function renderChain({ repo, pulls }: Board["chains"][number]): string {
  const lines = pulls.map(
    ({ number, title, url }, index) => `${index + 1}. [#${number}](${url}) ${literal(title, 60)}`,
  );
  return `#### 🔗 A chain of ${pulls.length} in ${repo}, to merge in this order\n${lines.join("\n")}`;
}

function renderEntry(entry: BoardEntry): string {
  return `${renderName(entry)} ${literal(entry.title, 60)}`.trim() + (entry.detail && ` · ${entry.detail}`);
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
