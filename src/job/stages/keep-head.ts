import { keptRef } from "../../model/branch-names.ts";
import { type Job, withBranch } from "../../model/job.ts";
import { keepCommit, type Mirror } from "../../workspace/mirror.ts";

/** The job at a head that ralph has made. A ref in the mirror keeps git from collecting it. */
export async function withKeptHead(job: Job, head: string, mirror: Mirror): Promise<Job> {
  if (head !== job.branch.head)
    await keepCommit(mirror, keptRef(job.spec.issue, `${job.id}-${head.slice(0, 12)}`), head);
  return withBranch(job, { head });
}
