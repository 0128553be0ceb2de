import type { Issue } from "../github/issues.ts";
import type { Comment, Login } from "../github/shapes.ts";
import type { RepoSnapshot } from "../model/snapshot.ts";
import { admit, isBot } from "../model/trust.ts";
import { isOwnPost, type PostKey, parseKey } from "../posts/post.ts";

interface Replies {
  /** The reply that releases the issue. A person's outranks a bot's. */
  reply: Comment | undefined;
  /** A bot that has replied too, but whose rounds are used up. */
  cappedBot: Login;
}

type ParkingPost = { post: Comment; key: PostKey };

/** What trusted people and bots have written since ralph parked an issue with `post`. */
export function listReplies(issue: Issue, { post, key }: ParkingPost, { viewer, trust }: RepoSnapshot): Comment[] {
  const after = issue.comments.indexOf(post);
  return issue.comments.filter(
    (comment, index) =>
      (index > after || key.open?.includes(comment.id)) && !isOwnPost(comment, viewer) && admit(comment, trust),
  );
}

export function planReplies(issue: Issue, parking: ParkingPost, repo: RepoSnapshot): Replies {
  const { config } = repo;
  const replies = listReplies(issue, parking, repo);
  const reply =
    replies.findLast(({ author }) => !isBot(author)) ??
    replies.findLast(({ author }) => countReleases(issue, author, repo) < config.review.copilot_rounds);
  return { reply, cappedBot: reply ? null : (replies.at(-1)?.author ?? null) };
}

/** How many jobs a bot's replies have started. A reply that is gone counts too: some bots delete their last comment. */
function countReleases({ comments, events }: Issue, bot: Login, { viewer }: RepoSnapshot): number {
  const byOthers = new Set([...comments.filter(({ author }) => author !== bot), ...events].map(({ id }) => id));
  const triggers = comments.flatMap((comment) => parseKey(comment, viewer)?.trigger ?? []);
  return new Set(triggers.filter((id) => !byOthers.has(id) && !id.startsWith("+1:"))).size;
}
