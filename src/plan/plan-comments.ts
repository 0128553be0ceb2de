import type { Pull, Thread } from "../github/pulls.ts";
import type { Comment } from "../github/shapes.ts";
import { copilotRound, type FeedbackItem, roundsOf } from "../model/feedback.ts";
import type { PullView, RepoSnapshot } from "../model/snapshot.ts";
import { admit, isBot, isCopilot, isTrusted, type Trust, withCopilot } from "../model/trust.ts";
import type { Viewer } from "../model/viewer.ts";
import { isOwnPost, parkingPost, parseKey } from "../posts/post.ts";
import { withoutInvisible } from "../text/visible-text.ts";

interface PendingComments {
  /** Whether any of it is new. Items that an earlier attempt left unanswered do not start one by themselves. */
  isNew: boolean;
  fromOwner: boolean;
  items: FeedbackItem[];
  settles: string[];
  /** A Copilot review is being ignored because its rounds are used up. */
  copilotCapped: boolean;
}

type Found = Omit<FeedbackItem, "isNew">;

/** The comments on a pull request that want an answer, from all three places. */
export function planComments(pull: PullView, { trust, viewer, thumbs, config }: RepoSnapshot): PendingComments {
  const unanswered = new Set(lastConclusion(pull, viewer)?.open ?? []);
  const isFresh = (comment: Comment): boolean => !pull.handled.has(comment.id) && !isOwnPost(comment, viewer);
  const copilot = planCopilot(pull, isFresh, config.review.copilot_rounds);
  const wanted = (comment: Comment): boolean =>
    unanswered.has(comment.id) || (isCopilot(comment.author) ? copilot.comments.has(comment.id) : isFresh(comment));
  // An approval asks for nothing, and a dismissed review no longer does.
  const reviews = pull.reviews.filter(({ state }) => state === "COMMENTED" || state === "CHANGES_REQUESTED");
  const items = [
    ...pull.comments.filter(wanted).flatMap((comment) => plainItem("comment", comment, trust)),
    ...reviews.filter(wanted).flatMap((review) => plainItem("review", review, trust)),
    ...pull.threads.flatMap((thread) => threadItem(thread, wanted, withCopilot(trust), viewer)),
    ...thumbsUpItem(pull, thumbs, trust, viewer),
  ].map((item) => ({ ...item, isNew: item.comments.some((id) => !pull.handled.has(id)) }));
  const fresh = items.filter(({ isNew }) => isNew);
  return {
    isNew: fresh.length > 0,
    fromOwner: fresh.some(({ author }) => !isBot(author)),
    items,
    settles: [...items.flatMap(({ comments }) => comments), ...copilot.reviews.map(copilotRound)],
    copilotCapped: copilot.capped,
  };
}

/** The key of the latest post with which a revision ended, in the conversation or in a thread. */
function lastConclusion(pull: Pull, viewer: Viewer): { open?: string[] | undefined } | null {
  const posts = [...pull.threads.flatMap(({ comments }) => comments), ...pull.comments].filter(
    (post) => parseKey(post, viewer)?.open,
  );
  const last = posts.sort((a, b) => a.createdAt - b.createdAt).at(-1);
  return last ? parseKey(last, viewer) : null;
}

/** One round is one review with findings, however many comments it has. */
function planCopilot(
  pull: PullView,
  isFresh: (comment: Comment) => boolean,
  cap: number,
): { reviews: string[]; comments: Set<string>; capped: boolean } {
  const findings = pull.threads
    .filter(({ isResolved }) => !isResolved)
    .flatMap(({ comments }) => comments)
    .filter((comment) => isCopilot(comment.author) && isFresh(comment) && !comment.isMinimized);
  const waiting = [...new Set(findings.map(({ review }) => review?.id ?? ""))];
  const begun = waiting.filter((id) => pull.handled.has(copilotRound(id)));
  const room = Math.max(0, cap - roundsOf("copilot", pull.handled).length);
  const reviews = [...begun, ...waiting.filter((id) => !begun.includes(id)).slice(0, room)];
  const comments = new Set(findings.filter(({ review }) => reviews.includes(review?.id ?? "")).map(({ id }) => id));
  return { reviews, comments, capped: cap > 0 && reviews.length < waiting.length };
}

function plainItem(kind: "comment" | "review", comment: Comment, trust: Trust): Found[] {
  const text = admit(comment, trust);
  if (!text) return [];
  return [
    {
      id: `${kind}-${comment.fullDatabaseId}`,
      kind,
      author: comment.author ?? "",
      text,
      url: comment.url,
      comments: [comment.id],
      thread: null,
    },
  ];
}

function threadItem(thread: Thread, wanted: (comment: Comment) => boolean, trust: Trust, viewer: Viewer): Found[] {
  const admitted = thread.comments.flatMap((comment) => {
    const text = admit(comment, trust);
    return text ? [{ comment, text }] : [];
  });
  const pending = admitted.filter(({ comment }) => wanted(comment));
  const [first] = thread.comments;
  const last = pending.at(-1)?.comment;
  if (thread.isResolved || !first || !last) return [];
  const earlier = admitted.filter((it) => !pending.includes(it));
  return [
    {
      id: `thread-${first.fullDatabaseId}`,
      kind: "thread",
      author: last.author ?? "",
      text: pending.map(({ comment, text }) => (pending.length > 1 ? `${comment.author}: ${text}` : text)).join("\n\n"),
      url: last.url,
      comments: pending.map(({ comment }) => comment.id),
      thread: {
        first: first.fullDatabaseId,
        path: withoutInvisible(thread.path),
        line: thread.line,
        isOutdated: thread.isOutdated,
        hunk: withoutInvisible(first.diffHunk),
        earlier: earlier.map(
          ({ comment, text }) => `${isOwnPost(comment, viewer) ? "ralph" : comment.author}: ${text}`,
        ),
      },
    },
  ];
}

function thumbsUpItem(pull: PullView, thumbs: RepoSnapshot["thumbs"], trust: Trust, viewer: Viewer): Found[] {
  const question = parkingPost(pull, viewer)?.post;
  const author = thumbs.get(question?.id ?? "")?.find((login) => isTrusted(login, trust));
  if (!question || !author || pull.handled.has(`+1:${question.id}`)) return [];
  const text = "👍 (accepts the answer that you recommended)";
  return [
    {
      id: `answer-${question.fullDatabaseId}`,
      kind: "comment",
      author,
      text,
      url: question.url,
      comments: [`+1:${question.id}`],
      thread: null,
    },
  ];
}
