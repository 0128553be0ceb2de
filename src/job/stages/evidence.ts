import type { Branch } from "../../model/branch.ts";
import { type Job, withBranch } from "../../model/job.ts";
import type { WorkOutcome } from "../../model/outcome.ts";
import type { RunContext } from "../../observe/context.ts";
import { readPause } from "../../store/steering.ts";
import type { Mirror } from "../../workspace/mirror.ts";
import { logCommits } from "../../workspace/own-commits.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";
import { withUploadedPictures } from "./pictures.ts";
import { planSecondLook, withoutSecondLook } from "./plan-second-look.ts";

/** Gathers what the pull request shows beside the verdict: the second look, the pictures, and links to a revision's commits. */
export async function gatherEvidence(
  verified: Job,
  outcome: WorkOutcome,
  run: RunContext,
  repo: RepoRuntime,
): Promise<Job> {
  const job = planSecondLook(verified, outcome, repo.config.review.second_look);
  // Under a pause the running job finishes, but no session starts.
  if (job.stage.kind !== "evidence")
    return readPause(run.store, run.now()) ? withoutSecondLook(job, "ralph was paused.") : job;
  const hasPull = job.branch.pull !== null;
  const shown = hasPull || outcome.kind === "finished" ? await withUploadedPictures(job, repo) : job;
  const ownChanges = hasPull ? await listOwnChanges(job.branch, repo.mirror) : [];
  return { ...withBranch(shown, { ownChanges }), stage: { kind: "push", outcome, push: true } };
}

/** A range that spans a merge would also show all that was merged in, so each merge ends a range. */
async function listOwnChanges(branch: Branch, mirror: Mirror): Promise<Branch["ownChanges"]> {
  const { head, builtOn, target, diffBase } = branch;
  const known = [builtOn, target.sha, diffBase].flatMap((sha) => (sha ? `^${sha}` : []));
  const ranges: Branch["ownChanges"] = [];
  for (const { sha, parents } of await logCommits(mirror, ["--no-merges", head, ...known])) {
    const [parent] = parents;
    const open = ranges.find(({ to }) => to === parent);
    if (open) open.to = sha;
    else if (parent) ranges.push({ from: parent, to: sha });
  }
  return ranges;
}
