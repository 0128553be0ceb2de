// A reply such as "Fix this" means nothing without the comment that it answers, which is called its source here.
import type { Pull, Thread } from "../github/pulls.ts";
import type { Comment } from "../github/shapes.ts";
import type { FeedbackItem } from "../model/feedback.ts";
import type { RepoSnapshot } from "../model/snapshot.ts";
import { admit, admitAnswered, isBot, LONGEST_ANSWERED, withCopilot, writtenOn } from "../model/trust.ts";
import { isOwnPost } from "../posts/post.ts";

export interface Source {
  comment: Comment;
  text: string;
  isTrusted: boolean;
}

/** By the id of the reply. */
export type Sources = ReadonlyMap<string, Source[]>;

type Readers = Pick<RepoSnapshot, "trust" | "viewer">;
/** An issue or a pull request. */
type Page = Pick<Pull, "body" | "comments"> & Partial<Pick<Pull, "reviews" | "threads">>;

const MOST_PER_REPLY = 5;
/** In letters and digits. A shorter quote could be from anywhere. */
const SHORTEST_QUOTE = 10;
const ANCHOR = /#(issuecomment-|pullrequestreview-|discussion_r|r)(\d+)/g;

/** What each of `replies` answers, if a trusted person wrote it: what stands above it in its thread, and what it quotes or links. */
export function planSources(page: Page, replies: readonly Comment[], readers: Readers): Sources {
  const { reviews = [], threads = [] } = page;
  const written = [...reviews, ...threads.flatMap(({ comments }) => comments), ...page.comments];
  const inOrder = written.toSorted((a, b) => a.createdAt - b.createdAt);
  const words = new Map<{ body: string }, string>();
  const wordsOf = (it: { body: string }): string => {
    if (!words.has(it)) words.set(it, essence(it.body.slice(0, LONGEST_ANSWERED).replace(/^ {0,3}>.*$/gm, "")));
    return words.get(it) ?? "";
  };
  // People's comments in the conversation are shown anyway.
  const isShown = (it: Comment): boolean =>
    page.comments.includes(it) && !isBot(it.author) && admit(it, readers.trust) !== null;
  const sources = new Map<string, Source[]>();
  for (const reply of replies) {
    const text = isBot(reply.author) || isOwnPost(reply, readers.viewer) ? null : admit(reply, readers.trust);
    if (!text) continue;
    const thread = threads.find(({ comments }) => comments.some(({ id }) => id === reply.id));
    const earlier = inOrder.slice(0, inOrder.indexOf(reply));
    const quoted = parseQuotes(text)
      .filter((quote) => !wordsOf(page).includes(quote))
      .flatMap((quote) => findQuoted(quote, earlier, wordsOf, reply, readers) ?? []);
    const cited = [...findLinked(text, written), ...quoted].filter(
      (it) => it !== reply && !isShown(it) && !thread?.comments.some(({ id }) => id === it.id),
    );
    const candidates = [...new Set([...untrustedAbove(reply, thread, readers), ...cited.slice(0, MOST_PER_REPLY)])];
    sources.set(
      reply.id,
      candidates.flatMap((comment) => sourceOf(comment, reply, readers) ?? []),
    );
  }
  return sources;
}

/** The same for a revision's feedback, by the id of the item. */
export function planItemSources(pull: Pull, items: readonly FeedbackItem[], readers: Readers): Sources {
  const byId = new Map(writtenOn(pull).map((comment) => [comment.id, comment]));
  const repliesOf = ({ thread, comments }: FeedbackItem): Comment[] =>
    pull.threads.find(({ comments: [first] }) => first?.fullDatabaseId === thread?.first)?.comments ??
    comments.flatMap((id) => byId.get(id) ?? []);
  const sources = planSources(pull, items.flatMap(repliesOf), readers);
  return new Map(
    items.map((item) => {
      const all = repliesOf(item).flatMap(({ id }) => sources.get(id) ?? []);
      return [item.id, [...new Map(all.map((source) => [source.comment.id, source])).values()]];
    }),
  );
}

/** Those of `comments` that no reply brings along. */
export function withoutSources(comments: readonly Comment[], sources: Sources): Comment[] {
  const brought = new Set([...sources.values()].flat().map(({ comment }) => comment.id));
  return comments.filter(({ id }) => !brought.has(id));
}

function sourceOf(comment: Comment, reply: Comment, { trust }: Readers): Source | null {
  const trusted = admit(comment, trust);
  const text = trusted ?? admitAnswered(comment, reply);
  return text ? { comment, text, isTrusted: trusted !== null } : null;
}

/** Of a long thread, the finding that began it and the latest. Its trusted comments are shown anyway. */
function untrustedAbove(reply: Comment, thread: Thread | undefined, { trust }: Readers): Comment[] {
  const comments: Comment[] = thread?.comments ?? [];
  const trustInThreads = withCopilot(trust);
  const above = comments
    .slice(0, comments.indexOf(reply))
    .filter((it) => !it.isMinimized && admit(it, trustInThreads) === null);
  return above.filter((_, index) => index === 0 || index > above.length - MOST_PER_REPLY);
}

function findLinked(text: string, written: readonly Comment[]): Comment[] {
  // The page of changed files writes "#r12" for "#discussion_r12".
  const anchors = [...text.matchAll(ANCHOR)].map(([, kind, id]) => `#${kind === "r" ? "discussion_r" : kind}${id}`);
  return [...new Set(anchors)].flatMap((anchor) => written.find(({ url }) => url.endsWith(anchor)) ?? []);
}

/** Repeating someone's words must not get a stranger in, so a trusted writer comes first, and then the first to write them. */
function findQuoted(
  quote: string,
  earlier: readonly Comment[],
  wordsOf: (comment: Comment) => string,
  reply: Comment,
  { trust }: Readers,
): Comment | undefined {
  const holdsQuote = (words: string): boolean =>
    quote.length < SHORTEST_QUOTE ? words === quote : words.includes(quote);
  const writtenAt = ({ lastEditedAt, createdAt }: Comment): number => lastEditedAt ?? createdAt;
  const holders = earlier.filter((it) => holdsQuote(wordsOf(it))).sort((a, b) => writtenAt(a) - writtenAt(b));
  const trusted = holders.find((it) => admit({ ...it, isMinimized: false }, trust) !== null);
  const [first] = holders;
  // Words that a reader could not see were not quoted from there.
  return trusted ?? (first && essence(admitAnswered(first, reply) ?? "").includes(quote) ? first : undefined);
}

/** The longest line of each quote. */
function parseQuotes(text: string): string[] {
  const blocks = text.match(/(?:^ {0,3}>.*\n?)+/gm) ?? [];
  return blocks.slice(0, MOST_PER_REPLY).flatMap((block) => {
    const lines = block.split("\n").filter((line) => !/^\s*>\s*>/.test(line));
    return lines.map(essence).sort((a, b) => b.length - a.length)[0] || [];
  });
}

/** GitHub builds a quote from the rendered page, so its markup and addresses may differ from what was typed. */
function essence(text: string): string {
  return text.toLowerCase().replace(/https?:\/\/[^\s)]+|<\/?[a-z]+>|[^\p{L}\p{N}]/gu, "");
}
