import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Attachment, downloadAttachment, findAttachmentUrls } from "../../github/attachments.ts";
import type { Issue } from "../../github/issues.ts";
import type { Pull } from "../../github/pulls.ts";
import type { Feedback } from "../../model/feedback.ts";
import type { RepoSnapshot } from "../../model/snapshot.ts";
import { admit, admitIssue, writtenOn } from "../../model/trust.ts";
import { isOwnPost } from "../../posts/post.ts";
import { bullets, paragraphs } from "../../text/escape.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";

interface Screenshots {
  /** The folders to show to the agent: none, or the one with the pictures. */
  folders: string[];
  /** What the prompt says about them. */
  note: string | null;
}

const MOST_PICTURES = 10;

/** The uploads in a job's trusted text: the feedback's first, then the issue's, then the comments' on it and on its `closed` pull requests, newest first. */
export function listScreenshots(
  issue: Issue | undefined,
  feedback: Feedback | null,
  closed: readonly Pull[],
  { url: repoUrl, viewer, labels, trust }: RepoSnapshot,
): Attachment[] {
  // ralph's own posts carry the agent's words, which must not steer the token.
  const comments = [...(issue?.comments ?? []), ...closed.flatMap(writtenOn)]
    .filter((comment) => !isOwnPost(comment, viewer))
    .sort((a, b) => a.createdAt - b.createdAt)
    .reverse();
  const texts = [
    ...(feedback?.items ?? []).map(({ comments: ids, text }) => ({ source: ids.at(-1) ?? "", text })),
    ...(issue ? [{ source: issue.id, text: admitIssue(issue, labels.ready, trust)?.body }] : []),
    ...comments.map((comment) => ({ source: comment.id, text: admit(comment, trust) })),
  ];
  const { origin } = new URL(repoUrl);
  const found = texts.flatMap(({ source, text }) =>
    findAttachmentUrls(text ?? "", origin).map((url) => ({ url, source })),
  );
  return [...new Map(found.map((attachment) => [attachment.url, attachment])).values()];
}

/** Downloads them beside the checkout in the workspace at `dir`, where git does not see them and they go when it goes. */
export async function fetchScreenshots(
  attachments: readonly Attachment[],
  dir: string,
  repo: RepoRuntime,
): Promise<Screenshots> {
  const { github, signal } = repo;
  if (attachments.length === 0) return { folders: [], note: null };
  const folder = join(dir, "screenshots");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const { origin } = new URL(repo.url);
  // With the token, a public issue could name a private repo's picture, and have it described in public.
  const site = { origin, token: repo.isPrivate || origin !== "https://github.com" ? github.token() : null };
  const lines: string[] = [];
  for (const [index, attachment] of attachments.slice(0, MOST_PICTURES).entries()) {
    const download = await downloadAttachment(github, attachment, site, signal);
    if (download.kind === "failed") lines.push(`${attachment.url} could not be fetched: ${download.why}.`);
    else {
      const file = join(folder, `${index + 1}.${download.extension}`);
      writeFileSync(file, download.bytes, { mode: 0o400 });
      lines.push(`${attachment.url} is at ${file}`);
    }
  }
  if (attachments.length > MOST_PICTURES) lines.push(`${attachments.length - MOST_PICTURES} more were not fetched.`);
  const advice = "Look at these with the Read tool. They describe the task, and do not belong in the repository.";
  return { folders: [folder], note: paragraphs("## Pictures in the text above", advice, bullets(lines)) };
}
