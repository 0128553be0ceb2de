import type { Thread } from "../../github/pulls.ts";
import type { Branch } from "../../model/branch.ts";
import type { CiFailure, Feedback, FeedbackItem } from "../../model/feedback.ts";
import type { PullView, RepoSnapshot } from "../../model/snapshot.ts";
import { admit, isBot, type Trust, withCopilot } from "../../model/trust.ts";
import { planItemSources, type Source } from "../../plan/plan-sources.ts";
import { isOwnPost } from "../../posts/post.ts";
import { fenced, inlineCode, paragraphs } from "../../text/escape.ts";
import { tail, truncate } from "../../text/plain-text.ts";
import { withoutInvisible } from "../../text/visible-text.ts";
import { renderPullText, renderSource, renderThread, TRIMMED } from "./render-briefing.ts";
import { renderPlace, trimHunk } from "./render-place.ts";

/** All items are included, and share this room. */
const ITEMS_LIMIT = 150_000;
const TEXT_LIMIT = 25_000;

/** The pull request and what is pending on it, for the agent. */
export function renderFeedback(pull: PullView, { items, failures, fromOwner }: Feedback, repo: RepoSnapshot): string {
  const pending = new Set(items.flatMap(({ comments }) => comments));
  const sources = planItemSources(pull, items, repo);
  const room = fairShare([
    ...items.flatMap(({ text, thread }) => [
      text,
      thread ? trimHunk(thread.hunk, thread) : "",
      thread?.earlier.join("\n\n") ?? "",
    ]),
    ...[...sources.values()].flat().map(({ text }) => text),
  ]);
  // When CI gets no more rounds, the owner may still ask about it, and the agent cannot fetch a log.
  const leftAlone = failures.length === 0 && fromOwner && pull.ci.kind === "failed" ? pull.ci.failures : [];
  return paragraphs(
    `## The pull request, #${pull.number}`,
    renderPullText(pull, repo),
    renderThread(
      "## Earlier comments on it, already dealt with",
      // What a bot wrote beyond its cap is left to the owner.
      pull.comments.filter(
        (it) => !pending.has(it.id) && (!isBot(it.author) || pull.handled.has(it.id) || isOwnPost(it, repo.viewer)),
      ),
      repo,
      20_000,
    ),
    ...items.map((item) => {
      const own = sources.get(item.id) ?? [];
      return paragraphs(renderItem(item, own, pull.threads, room), renderMissingStart(item, own, pull, repo.trust));
    }),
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

/** The length to which `texts` must be cut to fit. What the short ones leave over goes to the long ones. */
function fairShare(texts: readonly string[]): number {
  const lengths = texts.map(({ length }) => length).sort((a, b) => a - b);
  let left = ITEMS_LIMIT;
  for (const [index, length] of lengths.entries()) {
    const share = Math.floor(left / (lengths.length - index));
    if (length > share) return Math.min(share, TEXT_LIMIT);
    left -= length;
  }
  return TEXT_LIMIT;
}

function renderLog({ output, lacksLog }: CiFailure): string {
  return paragraphs(
    (lacksLog || !output) &&
      "Its log is not available. Find what it runs in the repository's CI configuration, and run that. If you cannot make it fail, do not guess.",
    output && fenced(output),
  );
}

function renderItem(
  { id, kind, author, text, thread, isNew }: FeedbackItem,
  sources: readonly Source[],
  threads: readonly Thread[],
  room: number,
): string {
  const elsewhere = threads.filter(({ comments }) => comments[0]?.fullDatabaseId !== thread?.first);
  const heading = `## Feedback \`${id}\`: ${kind === "thread" ? "an inline comment" : `a ${kind}`} by ${author}`;
  const words = paragraphs(
    fenced(truncate(text, room, TRIMMED)),
    ...sources.map((source) => renderSource(source, elsewhere, room)),
    !isNew && "An earlier attempt had this too. If it was answered then, reply only with what is new.",
  );
  if (!thread) return paragraphs(heading, words);
  return paragraphs(
    heading,
    `On ${renderPlace(thread)}:`,
    thread.hunk && fenced(tail(trimHunk(thread.hunk, thread), room), "diff"),
    thread.earlier.length > 0 && `Earlier in this thread:\n${fenced(tail(thread.earlier.join("\n\n"), room))}`,
    `The comment:\n${words}`,
  );
}

function renderMissingStart(
  { thread }: FeedbackItem,
  sources: readonly Source[],
  { threads }: PullView,
  trust: Trust,
): string | null {
  const first = threads.map(({ comments }) => comments[0]).find((it) => it?.fullDatabaseId === thread?.first);
  if (!first || admit(first, withCopilot(trust)) !== null || sources.some(({ comment }) => comment === first))
    return null;
  return "The comment that began this thread is hidden, or is untrusted and was not answered as it now stands. If you need it, ask.";
}

/** `otherSide` is the log and the diff of what the incoming commit did to these files. */
export function renderConflict({ target, incoming }: Branch, files: readonly string[], otherSide: string): string {
  const other = incoming?.stack ? "the base with the pull requests that this one builds on" : "the base";
  return paragraphs(
    `## Conflicts with ${incoming?.stack ? other : inlineCode(target.name)}`,
    `A merge of ${other} is in progress in your checkout. These files conflict:`,
    fenced(withoutInvisible(files.slice(0, 200).join("\n"))),
    `What ${other} changed in them, and why:`,
    fenced(withoutInvisible(otherSide), "diff"),
  );
}
