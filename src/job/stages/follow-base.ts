import type { Subject } from "../../github/subject.ts";
import { removedRound } from "../../model/feedback.ts";
import { type Job, withBranch, withRound } from "../../model/job.ts";
import { type StopCause, stopped, type WorkOutcome } from "../../model/outcome.ts";
import { pullOf } from "../../plan/plan-publication.ts";
import { mergeBase } from "../../workspace/history.ts";
import { fetchMirror } from "../../workspace/mirror.ts";
import { listRemovedCommits, rebuildWithout, type Tip } from "../../workspace/removed-commits.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";
import { inRepoScope } from "../failures/failure-scope.ts";
import { withKeptHead } from "./keep-head.ts";

/**
 * The job without any commit that was force-pushed off its base. Unpushed work is rebuilt on `base`, the target as it is now.
 * What is pushed cannot be, because ralph never force-pushes, so the job then stops.
 */
export async function withoutRemovedCommits(
  job: Job,
  base: Tip,
  formerTips: readonly Tip[],
  { mirror, identity }: RepoRuntime,
): Promise<{ kind: "sound" | "stopped"; job: Job }> {
  const { head, builtOn } = job.branch;
  const removedIn = (commit: string): Promise<string[]> =>
    listRemovedCommits(mirror, { head: commit, base, formerTips });
  const removed = await removedIn(head);
  if (removed.length === 0 && (await mergeBase(mirror, head, base.sha))) return { kind: "sound", job };
  if (builtOn && (removed.length === 0 || (await removedIn(builtOn)).length > 0))
    return { kind: "stopped", job: stop(withRound(job, removedRound(builtOn)), "removed-commits") };
  // Rebuilding would pass the changes of the pull requests below off as its own.
  if (job.branch.below) return { kind: "stopped", job: stop(job, "cannot-rebuild") };
  const onBase = withBranch(job, { target: base, start: base.sha, diffBase: base.sha });
  // The branch has no commit of its own.
  if (removed[0] === head) return { kind: "sound", job: withBranch(onBase, { head: builtOn ?? base.sha }) };
  const rebuilt =
    removed.length > 0 && (await rebuildWithout(mirror, removed, { head, builtOn, base: base.sha, identity }));
  if (!rebuilt) return { kind: "stopped", job: stop(job, "cannot-rebuild") };
  return { kind: "sound", job: await withKeptHead(onBase, rebuilt, mirror) };
}

/**
 * The job at `push`, with the target that GitHub has now: it may have been renamed, or the pull request moved to another.
 * If the target has lost commits that the branch holds, the job goes back to `check`, which deals with them.
 */
export async function followBase(job: Job, outcome: WorkOutcome, subject: Subject, repo: RepoRuntime): Promise<Job> {
  const { target, head } = job.branch;
  const name = pullOf(job, subject, repo.viewer)?.base ?? (subject.targetTip ? target.name : repo.config.base);
  if (name === target.name && subject.targetTip === target.sha) return job;
  const fetched = await inRepoScope(() => fetchMirror(repo.mirror, { base: name }));
  const base = { name: fetched.base, sha: fetched.baseSha };
  const removed = await listRemovedCommits(repo.mirror, { head, base, formerTips: [target] });
  // `check` recognises the removed commits by the old tip.
  if (removed.length > 0)
    return { ...withBranch(job, { target: { ...target, name: base.name } }), stage: { kind: "check", outcome } };
  // Under another branch's name, the old tip would later pass for one that was force-pushed away.
  return base.name === target.name ? job : withBranch(job, { target: base });
}

function stop(job: Job, cause: StopCause): Job {
  return { ...job, stage: { kind: "push", outcome: stopped(cause), push: false } };
}
