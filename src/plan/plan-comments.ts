import type { Pull, Thread } from "../github/pulls.ts";
import type { Comment } from "../github/shapes.ts";
import type { FeedbackItem } from "../model/feedback.ts";
import type { Reason } from "../model/hold.ts";
import type { PullView, RepoSnapshot } from "../model/snapshot.ts";
import { admit, isBot, isCopilot, isTrustedPerson, type Trust, withCopilot } from "../model/trust.ts";
import type { Viewer } from "../model/viewer.ts";
import { isOwnPost, parkingPost, parseKey } from "../posts/post.ts";
import { withoutInvisible } from "../text/visible-text.ts";
import { parseSuppressed } from "./parse-suppressed.ts";
import { planBotRounds } from "./plan-bot-rounds.ts";
import { planIgnorableComments } from "./plan-remarks.ts";

interface PendingComments {
  /** Whether any of it is new. Items that an earlier attempt left unanswered do not start one by themselves. */
  isNew: boolean;
  fromOwner: boolean;
  items: FeedbackItem[];
  settles: string[];
  /** One for each bot that is being ignored because its rounds are used up. */
  holds: Reason[];
}

type Found = Omit<FeedbackItem, "isNew">;

/** A post's hidden key has to name each comment of its revision. Any more wait for the next revision. */
const MOST_COMMENTS = 500;

/** The comments on a pull request that want an answer, from all three places. */
export function planComments(pull: PullView, repo: RepoSnapshot): PendingComments {
  const { trust, viewer, thumbs, config } = repo;
  const unanswered = new Set(lastConclusion(pull, viewer)?.open?.slice(-MOST_COMMENTS));
  const pending = listPending(pull, unanswered, repo);
  const fresh = [...pending.keys()].filter(({ id }) => !pull.handled.has(id));
  const idle = new Set(planIgnorableComments(pull, fresh, repo));
  const requests = fresh.filter((comment) => !idle.has(comment));
  const fromPeople = requests.filter(({ author }) => !isBot(author)).slice(0, MOST_COMMENTS);
  const fromBots = requests.filter(({ author }) => isBot(author));
  const bots = planBotRounds(fromBots, pull.handled, config.review.copilot_rounds);
  const taken = new Set([...fromPeople, ...bots.comments].slice(0, MOST_COMMENTS));
  const wanted = (comment: Comment): boolean =>
    taken.has(comment) || (pending.has(comment) && unanswered.has(comment.id));
  const thumbsUp = thumbsUpItem(pull, thumbs, trust, viewer);
  const items = [
    ...pull.comments.filter(wanted).map((comment) => plainItem("comment", comment, pending.get(comment) ?? "")),
    ...pull.reviews.filter(wanted).map((review) => plainItem("review", review, pending.get(review) ?? "")),
    ...pull.threads.flatMap((thread) => threadItem(thread, wanted, withCopilot(trust), viewer)),
    ...thumbsUp,
  ].map((item) => ({ ...item, isNew: item.comments.some((id) => !pull.handled.has(id)) }));
  return {
    isNew: items.some(({ isNew }) => isNew),
    fromOwner: fromPeople.length + thumbsUp.length > 0,
    items,
    settles: [
      ...items.flatMap(({ comments }) => comments).filter((id) => !pull.handled.has(id)),
      ...(fromPeople.length < MOST_COMMENTS ? bots.rounds : []),
      // An earlier "LGTM" must not pass for the answer to a question that this revision ends with.
      ...[...idle].slice(-20).map(({ id }) => id),
    ],
    holds: bots.holds,
  };
}

/** The comments that pass the trust filter and are new or `unanswered`, each with its text. */
function listPending(pull: PullView, unanswered: Set<string>, { trust, viewer }: RepoSnapshot): Map<Comment, string> {
  const pending = new Map<Comment, string>();
  const add = (comments: readonly Comment[], textOf: (comment: Comment) => string | null): void => {
    for (const comment of comments) {
      const isDue = (!pull.handled.has(comment.id) || unanswered.has(comment.id)) && !isOwnPost(comment, viewer);
      const text = isDue && textOf(comment);
      if (text) pending.set(comment, text);
    }
  };
  const trustInReviews = withCopilot(trust);
  add(pull.comments, (comment) => (isCopilot(comment.author) ? null : admit(comment, trust)));
  // An approval asks for nothing, and a dismissed review no longer does.
  add(
    pull.reviews.filter(({ state }) => state === "COMMENTED" || state === "CHANGES_REQUESTED"),
    (review) => {
      if (!isCopilot(review.author)) return admit(review, trust);
      return /suppressed/i.test(review.body) ? parseSuppressed(admit(review, trustInReviews) ?? "") : null;
    },
  );
  add(
    pull.threads.flatMap(({ isResolved, comments }) => (isResolved ? [] : comments)),
    (comment) => admit(comment, trustInReviews),
  );
  return pending;
}

/** The key of the latest post with which a revision ended, in the conversation or in a thread. */
function lastConclusion(pull: Pull, viewer: Viewer): { open?: string[] | undefined } | null {
  const posts = [...pull.threads.flatMap(({ comments }) => comments), ...pull.comments].filter(
    (post) => parseKey(post, viewer)?.open,
  );
  const last = posts.sort((a, b) => a.createdAt - b.createdAt).at(-1);
  return last ? parseKey(last, viewer) : null;
}

function plainItem(kind: "comment" | "review", comment: Comment, text: string): Found {
  const { id, fullDatabaseId, author, url } = comment;
  return { id: `${kind}-${fullDatabaseId}`, kind, author: author ?? "", text, url, comments: [id], thread: null };
}

function threadItem(thread: Thread, wanted: (comment: Comment) => boolean, trust: Trust, viewer: Viewer): Found[] {
  if (!thread.comments.some(wanted)) return [];
  const admitted = thread.comments.flatMap((comment) => {
    const text = admit(comment, trust);
    return text ? [{ comment, text }] : [];
  });
  const pending = admitted.filter(({ comment }) => wanted(comment));
  const [first] = thread.comments;
  const last = (pending.findLast(({ comment }) => !isBot(comment.author)) ?? pending.at(-1))?.comment;
  if (!first || !last) return [];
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
        startLine: thread.startLine,
        side: thread.side,
        startSide: thread.startSide,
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
  const author = thumbs.get(question?.id ?? "")?.find((login) => isTrustedPerson(login, trust));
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
