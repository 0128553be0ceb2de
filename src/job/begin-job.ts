import { randomBytes } from "node:crypto";
import { type Branch, stackOf, upstreamOf, withStack } from "../model/branch.ts";
import { isMergeOnly } from "../model/feedback.ts";
import {
  isFailedProbe,
  type Job,
  type JobSpec,
  mainRoleOf,
  NOTHING_SPENT,
  outcomeOf,
  withBranch,
  withFeedback,
} from "../model/job.ts";
import type { StackMember } from "../model/stack.ts";
import { type NewTask, purposeOf } from "../model/task.ts";
import type { RunContext } from "../observe/context.ts";
import { listFormerTips } from "../plan/plan-removed-commits.ts";
import { planSpec } from "../plan/plan-spec.ts";
import { issueBackoff } from "../store/backoffs.ts";
import { listJobsOfIssue, saveHandled } from "../store/jobs.ts";
import { describeError } from "../system/user-error.ts";
import { safeInline } from "../text/escape.ts";
import { hasCommit, isAncestor } from "../workspace/history.ts";
import { reconcile } from "../workspace/reconcile.ts";
import type { RepoRuntime } from "../workspace/repo-runtime.ts";
import { buildBriefing } from "./briefing/briefing.ts";
import { backoffAfter, hasNoTriesLeft, scopeOf } from "./failures/failure-scope.ts";
import { findBranch } from "./find-branch.ts";
import { beginMerging, mergeIn } from "./merge-in-target.ts";
import { planCarried, planPushRetry, planUnpushedWork } from "./plan-takeover.ts";
import { findLoss, stoppedByLoss } from "./stack/existing-stack.ts";
import { buildIncoming } from "./stack/incoming.ts";
import { withoutRemovedCommits } from "./stages/follow-base.ts";

/** Fetches, finds where the work left off, and gathers what the agent will be told. Null if there is nothing to do. */
export async function beginJob(task: NewTask, run: RunContext, repo: RepoRuntime): Promise<Job | null> {
  const spec = planSpec(task);
  const history = listJobsOfIssue(run.store, spec.repoId, spec.issue).filter(
    (job) => !isFailedProbe(job, outcomeOf(job)),
  );
  const { branch, lowers } = await findBranch(spec, task.repo, history, repo);
  const fresh = newJob(spec, branch, run.now());
  const last = history.at(-1)?.branch.name === fresh.branch.name ? history.at(-1) : undefined;
  const pull = task.repo.pulls.find((it) => it.issue === spec.issue);
  try {
    const loss = await findLoss(branch, lowers, repo.mirror);
    if (loss) return stoppedByLoss(fresh, loss);
    const retry = last && planPushRetry(last, fresh, task);
    if (retry) return retry;
    const successor = last ? await takeOver(fresh, last, repo) : fresh;
    const { head, target, name } = successor.branch;
    const { kind, job } =
      head === target.sha
        ? { kind: "sound", job: successor }
        : await withoutRemovedCommits(successor, target, listFormerTips(history, name, pull), repo);
    return kind === "sound" ? await brief(job, task, { last, lowers }, run, repo) : job;
  } catch (error) {
    if (!isLastTry(error, spec, run)) throw error;
    run.log.error({ err: error }, `${spec.repo}#${spec.issue}: ${describeError(error)}`);
    const detail = `ralph could not begin the job. ${safeInline(run.secrets.redact(describeError(error)))}`;
    const shelved = last ? planUnpushedWork(last, fresh) : null;
    return {
      ...withBranch(fresh, { shelved: shelved?.resumed ?? shelved?.shelved ?? null }),
      stage: { kind: "announce", outcome: { kind: "stuck", detail, intended: null, holdsRepo: false } },
    };
  }
}

/** Until a job exists, its issue's back-off counts the tries. */
function isLastTry(error: unknown, { repoId, issue }: JobSpec, { store, paths, signal, now }: RunContext): boolean {
  const scope = scopeOf(error, paths);
  if (signal.aborted || scope === "run" || scope === "repo") return false;
  return hasNoTriesLeft(backoffAfter(issueBackoff.of(repoId, issue).read(store), scope, "", now()));
}

/** The job with its briefing, and with the base or the pull requests below merged in where that is due. */
async function brief(
  job: Job,
  task: NewTask,
  { last, lowers }: { last: Job | undefined; lowers: StackMember[] },
  run: RunContext,
  repo: RepoRuntime,
): Promise<Job | null> {
  const briefed = async (it: Job): Promise<Job> => ({
    ...it,
    briefing: await buildBriefing(task, it.branch, last, run, repo),
  });
  const { pull, head, start } = job.branch;
  if (task.kind === "implement") {
    if (pull) return briefed(job);
    const incoming = await buildIncoming(job, lowers, repo);
    if (!incoming) return null;
    if (head === start)
      return briefed({ ...job, branch: { ...withStack(job.branch, incoming.stack), head: incoming.sha } });
    // Work that is resumed needs what has landed since, such as an issue that it was told to wait for.
    return job.spec.isPlanOnly ? briefed(job) : mergeIn(await briefed(job), incoming, repo);
  }
  // This task was planned only to park a branch with removed commits, so the gate was not asked. The branch has none
  // any more, and a session must wait for the next plan.
  if (task.pull.holdsRemovedCommits) return null;
  if (!task.feedback.conflict) return briefed(job);
  // A revision that was planned as git-only has not passed the usage gate, so its comments wait for the next plan.
  const feedback = purposeOf(task) ? task.feedback : { ...task.feedback, items: [], settles: [], fromOwner: false };
  const incoming = await buildIncoming(job, lowers, repo);
  if (!incoming) return isMergeOnly(feedback) ? null : briefed(withFeedback(job, { ...feedback, conflict: null }));
  const merging = await beginMerging(await briefed(job), task.pull, { feedback, incoming }, repo);
  if (merging.kind === "started") return merging.job;
  saveHandled(run.store, job.spec.repoId, task.pull.number, [merging.round]);
  return null;
}

function newJob(spec: JobSpec, branch: Branch, now: number): Job {
  return {
    version: 2,
    id: `${spec.issue}-${now.toString(36)}${randomBytes(2).toString("hex")}`,
    startedAt: now,
    endedAt: null,
    spec,
    briefing: { text: "", screenshots: [], leftOut: [] },
    branch,
    sessions: [],
    carried: { spent: NOTHING_SPENT, unshown: NOTHING_SPENT },
    stage: { kind: "attempt", role: { kind: mainRoleOf(spec) } },
    backoff: null,
  };
}

/** The job with what the last one on its branch left unpushed. What no longer fits the branch stays in the mirror. */
async function takeOver(job: Job, last: Job, { mirror, identity }: RepoRuntime): Promise<Job> {
  const { resumed, ...rest } = planUnpushedWork(last, job);
  const successor: Job = { ...withBranch(job, rest), carried: planCarried(last, job) };
  const { builtOn: remote, target } = job.branch;
  // Deleting the branch on GitHub is how the owner asks for a fresh start.
  const discarded = resumed?.builtOn && !remote;
  if (!resumed || discarded || !(await hasCommit(mirror, resumed.head))) return successor;
  // Measured against a rewritten base, what was removed from it would count as our own change.
  const earlier = last.branch.target.sha;
  const taken =
    resumed.head === last.branch.head ? withStack(successor.branch, stackOf(last.branch)) : successor.branch;
  const base = (await isAncestor(mirror, earlier, target.sha)) ? upstreamOf(taken) : earlier;
  const result = await reconcile(mirror, { ours: resumed.head, builtOn: resumed.builtOn, remote, base, identity });
  return result.kind === "ready"
    ? { ...successor, branch: { ...taken, head: result.sha, salvaged: last.branch.salvaged } }
    : successor;
}
