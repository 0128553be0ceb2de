import type { Branch } from "../../model/branch.ts";
import { keptRef } from "../../model/branch-names.ts";
import { type Job, withBranch } from "../../model/job.ts";
import { isAncestor, resolveRevision } from "../../workspace/history.ts";
import { keepCommit, type Mirror, NOT_ON_REMOTE } from "../../workspace/mirror.ts";
import { logCommits } from "../../workspace/own-commits.ts";

/** The job at a head that ralph has made. A ref in the mirror keeps git from collecting it. */
export async function withKeptHead(job: Job, head: string, mirror: Mirror): Promise<Job> {
  if (head !== job.branch.head)
    await keepCommit(mirror, keptRef(job.spec.issue, `${job.id}-${head.slice(0, 12)}`), head);
  return withBranch(job, { head, ...(head !== job.branch.head && (await findFoundation(job.branch, head, mirror))) });
}

/** A stack's foundation may be an unpushed merge. If that was reworded with the other commits, its copy has the same files. */
async function findFoundation(branch: Branch, head: string, mirror: Mirror): Promise<Partial<Branch>> {
  if (!branch.below || (await isAncestor(mirror, branch.diffBase, head))) return {};
  const tree = await resolveRevision(mirror, `${branch.diffBase}^{tree}`);
  const merges = await logCommits(mirror, ["--merges", head, ...NOT_ON_REMOTE]);
  const copy = merges.findLast((commit) => commit.tree === tree)?.sha;
  return copy ? { start: copy, diffBase: copy } : {};
}
