import { ensureLabels } from "../../github/labels.ts";
import type { Subject } from "../../github/subject.ts";
import { changesPartsLeft, listPartsLeft } from "../../model/claims.ts";
import type { Job } from "../../model/job.ts";
import { labelChange, winningLabel } from "../../model/labels.ts";
import { isBot } from "../../model/trust.ts";
import { isOwnPost, parkingPost } from "../../posts/post.ts";
import { renderPartsLeft } from "../../posts/render-comments.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";
import type { Poster } from "./poster.ts";

/**
 * After a revision that changed what its pull request leaves undone, parks the issue with the new list, or unparks it.
 * Any label but `needs-attention` means that the issue has moved on, and it is left alone.
 */
export async function ensureRestParked(job: Job, { issue }: Subject, poster: Poster, repo: RepoRuntime): Promise<void> {
  const { github, name, labels, viewer } = repo;
  if (!issue?.isOpen || !changesPartsLeft(job)) return;
  const label = winningLabel(issue, labels);
  if (label !== null && label !== "needs_attention") return;
  if (listPartsLeft(job).length === 0) return ensureLabels(github, name, issue, labelChange(null, labels));
  // A reply to the earlier comment still has to count once there is a newer one.
  const earlier = label && parkingPost(issue, viewer);
  const since = earlier ? issue.comments.slice(issue.comments.indexOf(earlier.post) + 1) : [];
  const open = since.filter((comment) => !isOwnPost(comment, viewer) && !isBot(comment.author)).map(({ id }) => id);
  const key = { key: `${job.id}/rest`, parks: "needs_attention" as const, partial: job.branch.pull?.number, open };
  await poster.ensureComment(issue.number, key, renderPartsLeft(job, labels));
  await ensureLabels(github, name, issue, labelChange("needs_attention", labels));
}
