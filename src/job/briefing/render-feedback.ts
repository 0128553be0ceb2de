import type { CiFailure, Feedback, FeedbackItem } from "../../model/feedback.ts";
import type { PullView, RepoSnapshot } from "../../model/snapshot.ts";
import { admit, admitTitle } from "../../model/trust.ts";
import { fenced, inlineCode, paragraphs } from "../../text/escape.ts";
import { tail, truncate } from "../../text/plain-text.ts";
import { withoutInvisible } from "../../text/visible-text.ts";
import { renderThread, TRIMMED } from "./render-briefing.ts";

/** All items are included, and share this room. */
const ITEMS_LIMIT = 150_000;

/** The pull request and what is pending on it, for the agent. */
export function renderFeedback(pull: PullView, { items, failures, fromOwner }: Feedback, repo: RepoSnapshot): string {
  const pending = new Set(items.flatMap(({ comments }) => comments));
  const body = admit({ ...pull, editor: null }, repo.trust) ?? "";
  const room = Math.floor(ITEMS_LIMIT / Math.max(items.length, 3) / 2);
  // When CI gets no more rounds, the owner may still ask about it, and the agent cannot fetch a log.
  const leftAlone = failures.length === 0 && fromOwner && pull.ci.kind === "failed" ? pull.ci.failures : [];
  return paragraphs(
    `## The pull request, #${pull.number}`,
    fenced(`${admitTitle(pull.title)}\n\n${truncate(body, 10_000, TRIMMED)}`),
    renderThread(
      "## Earlier comments on it, already dealt with",
      pull.comments.filter(({ id }) => !pending.has(id)),
      repo,
      20_000,
    ),
    ...items.map((item) => renderItem(item, room)),
    ...failures.map((failure) => paragraphs(`## Failed check ${inlineCode(failure.name)}`, renderLog(failure))),
    ...leftAlone.map((failure) =>
      paragraphs(
        `## Still failing: ${inlineCode(failure.name)}`,
        "This is background. Work on it only if the feedback asks for that.",
        renderLog(failure),
      ),
    ),
  );
}

function renderLog({ output, lacksLog }: CiFailure): string {
  return paragraphs(
    (lacksLog || !output) &&
      "Its log is not available. Find what it runs in the repository's CI configuration, and run that. If you cannot make it fail, do not guess.",
    output && fenced(output),
  );
}

function renderItem({ id, kind, author, text, thread, isNew }: FeedbackItem, room: number): string {
  const heading = `## Feedback \`${id}\`: ${kind === "thread" ? "an inline comment" : `a ${kind}`} by ${author}`;
  const words = paragraphs(
    fenced(truncate(text, room, TRIMMED)),
    !isNew && "An earlier attempt had this too. If it was answered then, reply only with what is new.",
  );
  if (!thread) return paragraphs(heading, words);
  const line = thread.line === null ? "" : `, line ${thread.line}`;
  return paragraphs(
    heading,
    `On ${inlineCode(thread.path, 500)}${line}${thread.isOutdated ? " (the code there has changed since)" : ""}:`,
    fenced(tail(thread.hunk, Math.min(3000, room / 2)), "diff"),
    thread.earlier.length > 0 && `Earlier in this thread:\n${fenced(tail(thread.earlier.join("\n\n"), room / 2))}`,
    `The comment:\n${words}`,
  );
}

/** `otherSide` is the log and the diff of what the base did to these files. */
export function renderConflict(base: string, files: readonly string[], otherSide: string): string {
  return paragraphs(
    `## Conflicts with ${inlineCode(base)}`,
    "A merge of the base is in progress in your checkout. These files conflict:",
    fenced(withoutInvisible(files.slice(0, 200).join("\n"))),
    "What the base changed in them, and why:",
    fenced(withoutInvisible(otherSide), "diff"),
  );
}
