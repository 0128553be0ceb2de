// A pull request's title, and the part of its body above ralph's section. The owner may edit both, and a revision may replace both.

import { hasUnpushed } from "../model/branch.ts";
import { isMergeOnly } from "../model/feedback.ts";
import { type Job, reportOf } from "../model/job.ts";
import type { Outcome } from "../model/outcome.ts";
import { fingerprint } from "../system/fingerprint.ts";
import { collapsed, paragraphs, plainTitle } from "../text/escape.ts";
import { parseMarkdown, spanOf } from "../text/parse.ts";
import { HEADER } from "./post.ts";
import { renderSummary } from "./render-comments.ts";

/** Bounds the hidden data. A paragraph beyond these is kept as if the owner had written it. */
const MOST_PARAGRAPHS = 200;

export function renderTitle(job: Job): string {
  return plainTitle(reportOf(job)?.title ?? "") || plainTitle(job.spec.title) || `Issue ${job.spec.issue}`;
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
  return [...new Set(splitParagraphs(renderSummary(job)).map(fingerprintOf))].slice(0, MOST_PARAGRAPHS);
}

/**
 * `text` with the job's summary in place of the paragraphs that `marks` shows to be ralph's. What the owner wrote or changed
 * follows it. Without `marks` the two cannot be told apart, so all of it is kept, folded.
 */
export function renderReplacedDescription(text: string, marks: readonly string[] | undefined, job: Job): string {
  const all = splitParagraphs(text);
  const opening = all.filter((it) => it.startsWith(HEADER) || it === `Closes #${job.spec.issue}`);
  const kept = paragraphs(...all.filter((it) => !opening.includes(it) && !marks?.includes(fingerprintOf(it))));
  return paragraphs(...opening, renderSummary(job), marks || !kept ? kept : collapsed("Earlier description", kept));
}

/** Splits at blank lines, except within a list or a code block: half a code block would swallow all that follows it. */
function splitParagraphs(text: string): string[] {
  const blocks = (parseMarkdown(text)?.children ?? []).filter(({ type }) => type !== "paragraph").map(spanOf);
  const isInBlock = (at: number): boolean => blocks.some(([start, end]) => start < at && at < end);
  const cuts = [...text.matchAll(/\n[ \t]*\n/g)].filter(({ index }) => !isInBlock(index));
  const starts = [0, ...cuts.map((cut) => cut.index + cut[0].length)];
  return starts.map((start, at) => text.slice(start, cuts[at]?.index)).filter((paragraph) => paragraph.trim());
}
