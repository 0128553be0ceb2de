import type { GitHub } from "../github/client.ts";
import { createComment, type Posted } from "../github/comments.ts";
import type { Issue } from "../github/issues.ts";
import { readSubject } from "../github/subject.ts";
import type { RepoRef } from "../model/snapshot.ts";
import { findPost, type PostKey, renderPost } from "../posts/post.ts";

/** A chore's comment on an issue that has just been read. It is made once, however often it is asked for. */
export async function ensureIssueComment(
  github: GitHub,
  { name, viewer }: RepoRef,
  issue: Issue,
  key: PostKey,
  markdown: string,
): Promise<Posted> {
  const findAfresh = async (): Promise<Posted | undefined> =>
    findPost((await readSubject(github, name, issue.number, null)).issue?.comments ?? [], key.key, viewer);
  const create = (): Promise<Posted> => createComment(github, name, issue.number, renderPost(key, markdown));
  return findPost(issue.comments, key.key, viewer) ?? github.createOnce(create, findAfresh);
}
