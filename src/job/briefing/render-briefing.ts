import { formatReference } from "../../config/repo-name.ts";
import type { Issue } from "../../github/issues.ts";
import type { Linked } from "../../github/references.ts";
import type { Comment } from "../../github/shapes.ts";
import type { RepoSnapshot } from "../../model/snapshot.ts";
import { admit, admitIssue, admitTitle, isTrusted } from "../../model/trust.ts";
import { isOwnPost } from "../../posts/post.ts";
import { fenced, paragraphs } from "../../text/escape.ts";
import { count, truncate } from "../../text/plain-text.ts";

const THREAD_LIMIT = 80_000;
const COMMENT_LIMIT = 30_000;
const LINKED_LIMIT = 6000;
export const TRIMMED = "\n[trimmed: the rest was too long to include]";

type Readers = Pick<RepoSnapshot, "trust" | "viewer" | "labels">;

export function renderIssue(issue: Issue | undefined, repo: Readers): string {
  const approved = issue && admitIssue(issue, repo.labels.ready, repo.trust);
  if (!issue || !approved)
    return "## The issue\n\nIts text is not available: it is gone, or was changed after it was approved.";
  return paragraphs(
    `## The issue, #${issue.number}`,
    fenced(`${approved.title}\n\n${truncate(approved.body, 70_000, TRIMMED)}`.trim()),
    renderThread("## Comments on the issue, oldest first", issue.comments, repo, THREAD_LIMIT),
  );
}

/** The newest comments that fit in `limit`. Null if the filter admits none. */
export function renderThread(
  heading: string,
  comments: readonly Comment[],
  { trust, viewer }: Readers,
  limit: number,
): string | null {
  const entries = comments.flatMap((comment) => {
    const text = admit(comment, trust);
    const name = isOwnPost(comment, viewer) ? "ralph (an earlier attempt)" : comment.author;
    return text ? [`${name} wrote:\n${fenced(truncate(text, Math.min(COMMENT_LIMIT, limit / 2), TRIMMED))}`] : [];
  });
  let room = limit;
  const firstKept =
    entries.findLastIndex((entry) => {
      room -= entry.length;
      return room < 0;
    }) + 1;
  const notice =
    firstKept > 0 && `[trimmed: the thread is too long, so its first ${count(firstKept, "comment")} are left out]`;
  return entries.length > 0 ? paragraphs(heading, notice, ...entries.slice(firstKept)) : null;
}

/** Nobody approved a linked item with a label, so all who wrote or changed it must be trusted. Null if they are not. */
export function renderLinked(linked: Linked, repo: Readers): string | null {
  const body = admit({ ...linked, editor: null }, repo.trust);
  if (body === null || !linked.editors.every((login) => isTrusted(login, repo.trust))) return null;
  return paragraphs(
    `## Linked ${linked.kind} ${formatReference(linked)} (${linked.state})`,
    fenced(`${admitTitle(linked.title)}\n\n${truncate(body, LINKED_LIMIT, TRIMMED)}`.trim()),
    renderThread("Its comments:", linked.comments, repo, LINKED_LIMIT),
  );
}
