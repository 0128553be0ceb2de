import type { Comment } from "../github/shapes.ts";
import { hasLabel } from "../model/labels.ts";
import type { PullView, RepoSnapshot } from "../model/snapshot.ts";
import { admit, isBot, writtenOn } from "../model/trust.ts";
import { isOwnLogin } from "../model/viewer.ts";
import { parseDescription } from "../posts/facts.ts";
import { isOwnPost, parkingPost, parseKey } from "../posts/post.ts";
import { parseRemark, type Remark } from "./parse-remark.ts";

/** A question or an offer in the agent's words, which a mere "ok" could accept. */
const OFFER = /\?(?!\S*\w)|\b(?:i (?:can|could)|we (?:can|could)|if you|let me know|happy to|say (?:so|the word))\b/i;

/** Those of the `fresh` comments that are only assent or a command to another bot, and answer nothing. */
export function planIgnorableComments(pull: PullView, fresh: readonly Comment[], repo: RepoSnapshot): Comment[] {
  const { trust, viewer } = repo;
  const bots = new Set(writtenOn(pull).flatMap(({ author }) => (isBot(author) ? [author?.toLowerCase()] : [])));
  const remarkOf = (comment: Comment): Remark | null => {
    const text = admit(comment, trust);
    return text && !isOwnPost(comment, viewer) ? parseRemark(text, (name) => bots.has(`${name}[bot]`)) : null;
  };
  return fresh.filter((comment) => {
    const remark = remarkOf(comment);
    if (remark === null || remark === "request") return false;
    if (isBot(comment.author)) return true;
    // ralph's own login may well end in "bot".
    if (isOwnLogin(/^@(\S+)/.exec(comment.body)?.[1] ?? null, viewer)) return false;
    if (repliesToParking(comment, pull, repo)) return false;
    return remark === "command" || !mayAccept(comment, pull, repo, remarkOf);
  });
}

function repliesToParking(comment: Comment, pull: PullView, { viewer, labels }: RepoSnapshot): boolean {
  if (!hasLabel(pull, labels.needs_decision) && !hasLabel(pull, labels.needs_attention)) return false;
  const parking = parkingPost(pull, viewer);
  return parking !== null && conversationBefore(comment, pull).includes(parking.post);
}

/** Whether assent may mean "do that": it follows ralph's question or offer, or in a thread, someone else's finding. */
function mayAccept(
  comment: Comment,
  pull: PullView,
  { viewer }: RepoSnapshot,
  remarkOf: (comment: Comment) => Remark | null,
): boolean {
  const thread: Comment[] | undefined = pull.threads.find(({ comments }) =>
    comments.some(({ id }) => id === comment.id),
  )?.comments;
  const previous = thread
    ? thread
        .slice(0, thread.indexOf(comment))
        .findLast((it) => !it.isMinimized && (remarkOf(it) ?? "request") === "request")
    : conversationBefore(comment, pull).findLast((it) => isOwnPost(it, viewer));
  // Before ralph's first comment, its last word is the end of the description. Earlier questions may be a template's.
  if (!previous) return !thread && OFFER.test(parseDescription(pull.body).split("\n").at(-1) ?? "");
  if (!isOwnPost(previous, viewer)) return true;
  const parks = parseKey(previous, viewer)?.parks;
  // The lines that begin with ">" quote the questions that the post answers.
  return parks ? parks === "needs_decision" : OFFER.test(previous.body.replace(/^>.*$/gm, ""));
}

/** GitHub's times are whole seconds, so within the conversation only the order is exact. */
function conversationBefore(comment: Comment, { comments }: PullView): Comment[] {
  const index = comments.indexOf(comment);
  const sentAt = comment.publishedAt ?? comment.createdAt;
  return index >= 0 ? comments.slice(0, index) : comments.filter(({ createdAt }) => createdAt <= sentAt);
}
