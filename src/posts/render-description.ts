// A pull request's title, and the part of its body above ralph's section. The owner may edit both, and a revision may replace both.

import { hasUnpushed } from "../model/branch.ts";
import { descriptionOf, listPartsLeft } from "../model/claims.ts";
import { isMergeOnly } from "../model/feedback.ts";
import { type Job, reportOf } from "../model/job.ts";
import type { Outcome } from "../model/outcome.ts";
import { fingerprint } from "../system/fingerprint.ts";
import { collapsed, paragraphs, plainTitle, safeInline, safeMarkdown } from "../text/escape.ts";
import { markdownToText, parseMarkdown, spanOf } from "../text/parse.ts";
import { HEADER } from "./post.ts";

/** Bounds the hidden data. A paragraph beyond these is kept as if the owner had written it. */
const MOST_PARAGRAPHS = 200;

const LONGEST_DESCRIPTION = 30_000;
/** About a dozen lines on a phone. */
const UNFOLDED_CHARS = 600;
/** What a line break costs of that, since half a line stays empty on average. */
const CHARS_PER_BREAK = 20;

export function renderTitle(job: Job): string {
  return plainTitle(descriptionOf(job).title ?? "") || plainTitle(job.spec.title) || `Issue ${job.spec.issue}`;
}

export function renderIssueLine(job: Job): string {
  return `${listPartsLeft(job).length > 0 ? "Part of" : "Closes"} #${job.spec.issue}`;
}

/** `text` with its line about the issue brought up to date, unless the owner has removed or reworded that line. */
export function withIssueLine(text: string, job: Job): string {
  return text.replace(issueLinePattern(job), renderIssueLine(job));
}

function issueLinePattern({ spec }: Job): RegExp {
  return new RegExp(`^(Closes|Part of) #${spec.issue}$`, "m");
}

/** The agent's summary. All but its start is folded if it is long, so that the evidence is on the first screen. */
export function renderDescription(job: Job, room = LONGEST_DESCRIPTION): string {
  // The green tick is kept for what ralph has established, so that the agent's words cannot pass for that.
  const summary = descriptionOf(job).summary.replaceAll("✅", "✓");
  const text = safeMarkdown(summary, Math.min(room, LONGEST_DESCRIPTION));
  const heightOf = (part: string): number => part.length + part.split("\n").length * CHARS_PER_BREAK;
  if (heightOf(text) <= UNFOLDED_CHARS * 1.5) return text;
  const all = splitParagraphs(text);
  const tooMany = all.findIndex((_, index) => heightOf(paragraphs(...all.slice(0, index + 1))) > UNFOLDED_CHARS);
  // A heading stays with what follows it.
  const shown = all.slice(0, tooMany).findLastIndex((it) => !/^#+ /.test(it)) + 1;
  const start = paragraphs(...all.slice(0, shown));
  if (start) return paragraphs(start, collapsed("The rest of the description", paragraphs(...all.slice(shown))));
  return paragraphs(safeInline(markdownToText(text), UNFOLDED_CHARS), collapsed("The whole description", text));
}

/** Whether a job on an open pull request replaces its title and description. The agent asks for that by giving a title. */
export function replacesDescription(job: Job, outcome: Outcome): boolean {
  const { feedback } = job.spec;
  const onlyMerges = feedback !== null && isMergeOnly(feedback);
  return outcome.kind === "finished" && !onlyMerges && !hasUnpushed(job.branch) && Boolean(reportOf(job)?.title);
}

/** A fingerprint of a piece of text that ralph wrote, by which it later tells the owner's edits apart. */
export function fingerprintOf(text: string): string {
  return fingerprint(text.trim(), 6);
}

export function marksOfDescription(job: Job): string[] {
  return [...new Set(splitParagraphs(renderDescription(job)).map(fingerprintOf))].slice(0, MOST_PARAGRAPHS);
}

/**
 * `text` with the job's summary in place of the paragraphs that `marks` shows to be ralph's. What the owner wrote or changed
 * follows it. Without `marks` the two cannot be told apart, so all of it is kept, folded.
 */
export function renderReplacedDescription(text: string, marks: readonly string[] | undefined, job: Job): string {
  const all = splitParagraphs(text);
  const opening = all.filter((it) => it.startsWith(HEADER) || issueLinePattern(job).exec(it)?.[0] === it);
  const kept = paragraphs(...all.filter((it) => !opening.includes(it) && !marks?.includes(fingerprintOf(it))));
  return paragraphs(...opening, renderDescription(job), marks || !kept ? kept : collapsed("Earlier description", kept));
}

/** Splits at blank lines, except within a list or a code block: half a code block would swallow all that follows it. */
function splitParagraphs(text: string): string[] {
  const blocks = (parseMarkdown(text)?.children ?? []).filter(({ type }) => type !== "paragraph").map(spanOf);
  const isInBlock = (at: number): boolean => blocks.some(([start, end]) => start < at && at < end);
  const cuts = [...text.matchAll(/\n[ \t]*\n/g)].filter(({ index }) => !isInBlock(index));
  const starts = [0, ...cuts.map((cut) => cut.index + cut[0].length)];
  return starts.map((start, at) => text.slice(start, cuts[at]?.index)).filter((paragraph) => paragraph.trim());
}
