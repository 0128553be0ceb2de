import * as z from "zod";
import type { Pull } from "../github/pulls.ts";
import { issueOfBranch } from "../model/branch-names.ts";
import type { RepoRef } from "../model/snapshot.ts";
import { listFormerTips } from "../plan/plan-removed-commits.ts";
import { listJobsOfIssue } from "../store/jobs.ts";
import { StoredRecord } from "../store/records.ts";
import { describeError } from "../system/user-error.ts";
import { ensureFetched } from "../workspace/mirror.ts";
import { listRemovedCommits } from "../workspace/removed-commits.ts";
import { openRepo } from "../workspace/repo-runtime.ts";
import { githubOf, type RunContext } from "./context.ts";

/** By the pull request's id: the last answer, and the two tips that it is about. */
const answers = new StoredRecord("removed-commits", "cache", z.object({ tips: z.string(), holds: z.boolean() }));

/**
 * Whether a pull request holds commits that were force-pushed off its base, which merging it would bring back.
 * It takes git only once for each move of the base. Null if git fails.
 */
export async function loadHoldsRemovedCommits(run: RunContext, repo: RepoRef, pull: Pull): Promise<boolean | null> {
  const { store, log } = run;
  if (!pull.baseTip) return false;
  const base = { name: pull.base, sha: pull.baseTip.sha };
  const [record, tips] = [answers.of(pull.id), `${base.sha} ${pull.head}`];
  const known = record.read(store);
  if (known?.tips === tips) return known.holds;
  const jobs = listJobsOfIssue(store, repo.id, issueOfBranch(pull.branch) ?? 0);
  const formerTips = listFormerTips(jobs, pull.branch, pull).filter(({ sha }) => sha !== base.sha);
  try {
    let holds = false;
    if (formerTips.length > 0) {
      const { mirror } = await openRepo(run, repo, githubOf(run, repo));
      await ensureFetched(mirror, base.name, [base.sha, pull.head]);
      holds = (await listRemovedCommits(mirror, { head: pull.head, base, formerTips })).length > 0;
    }
    record.write(store, { tips, holds });
    return holds;
  } catch (error) {
    log.warn(`The history of ${repo.name}#${pull.number} could not be checked: ${describeError(error)}`);
    return known?.holds ? true : null;
  }
}
