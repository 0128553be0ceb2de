import { listPartsLeft } from "../../model/claims.ts";
import { type Job, withBranch } from "../../model/job.ts";
import { NOT_ON_REMOTE } from "../../workspace/mirror.ts";
import { type LoggedCommit, logCommits, rewriteCommits } from "../../workspace/own-commits.ts";
import { withoutClosing } from "../../workspace/plan-message.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";
import { withKeptHead } from "./keep-head.ts";

/**
 * A commit that says "Fixes #12" closes the issue when it is merged, whatever the pull request says. So in work that does
 * only part of its issue, such a commit is reworded. One that is pushed cannot be, and is noted for the owner.
 */
export async function withIssueLeftOpen(job: Job, { mirror }: RepoRuntime): Promise<Job> {
  if (listPartsLeft(job).length === 0) return job;
  const { head, target } = job.branch;
  const edit = (commit: LoggedCommit): LoggedCommit => ({
    ...commit,
    message: withoutClosing(commit.message, job.spec),
  });
  const unpushed = await logCommits(mirror, [head, `^${target.sha}`, ...NOT_ON_REMOTE]);
  const reworded = (await rewriteCommits(mirror, unpushed, { edit })) ?? head;
  const all = await logCommits(mirror, [reworded, `^${target.sha}`]);
  const closingCommit = all.find((commit) => edit(commit).message !== commit.message)?.sha;
  return withBranch(await withKeptHead(job, reworded, mirror), { closingCommit });
}
