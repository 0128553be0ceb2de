// The note with which a stacked pull request's body opens. Its marker is what remembers the stack.

import { type Job, repoUrlOf } from "../model/job.ts";
import { numbersOf, type Stack, stackSchema } from "../model/stack.ts";
import { parseJsonAs } from "../system/json-fields.ts";
import { paragraphs, quoted } from "../text/escape.ts";
import { HEADER, renderHidden } from "./post.ts";

const NOTE = /<!-- ralph:stack (\{.*\}) -->[\s\S]*?<!-- \/ralph:stack -->\s*/;
const TITLE_WARNING = /^\[Also merges #\d+(, #\d+)*\] /;

export function parseStack(body: string): Stack | null {
  return parseJsonAs(NOTE.exec(body)?.[1], stackSchema);
}

export function withoutStackNote(body: string): string {
  return body.replace(NOTE, "");
}

/** `body` with the note for `stack` right after its header and key, or with no note if `stack` is null. */
export function withStackNote(body: string, stack: Stack | null, job: Job, isDraft: boolean): string {
  const rest = withoutStackNote(body);
  if (!stack) return rest;
  const opening = rest.startsWith(HEADER) ? (/^.*\s*(<!-- ralph \{.*\} -->\s*)?/.exec(rest)?.[0] ?? "") : "";
  return paragraphs(opening.trimEnd(), renderNote(stack, job, isDraft), rest.slice(opening.length));
}

function renderNote(stack: Stack, job: Job, isDraft: boolean): string {
  const below = renderNumbers(numbersOf(stack.below));
  const [them, are] = stack.below.length > 1 ? ["those", "are"] : ["that", "is"];
  const advice = isDraft
    ? `It stays a draft until ${them} ${are} merged.`
    : `⚠️ **Merging this also merges ${below}.** Merge ${them} first.`;
  const link = `[See just its own changes](${repoUrlOf(job)}/compare/${stack.from}...${job.branch.name}).`;
  const text = quoted(`🔗 **Builds on ${below}.** ${advice} ${link}`);
  return paragraphs(`<!-- ralph:stack ${renderHidden(stack)} -->`, text, "<!-- /ralph:stack -->");
}

/** The title of a stacked pull request that could not be a draft. */
export function withTitleWarning(title: string, stack: Stack | null): string {
  const warning = stack ? `[Also merges ${renderNumbers(numbersOf(stack.below))}] ` : "";
  return warning + withoutTitleWarning(title);
}

export function withoutTitleWarning(title: string): string {
  return title.replace(TITLE_WARNING, "");
}

/** Such as "#6, #7". In the digest, where a bare number would name an issue of the log's repo, give the `repo`. */
export function renderNumbers(numbers: readonly number[], repo = ""): string {
  return numbers.map((number) => `${repo}#${number}`).join(", ");
}
