import { randomBytes } from "node:crypto";
import type { Branch } from "../model/branch.ts";
import {
  isFailedProbe,
  type Job,
  type JobSpec,
  mainRoleOf,
  NOTHING_SPENT,
  outcomeOf,
  withBranch,
} from "../model/job.ts";
import type { RepoSnapshot } from "../model/snapshot.ts";
import { type NewTask, purposeOf } from "../model/task.ts";
import type { RunContext } from "../observe/context.ts";
import { listFormerTips } from "../plan/plan-removed-commits.ts";
import { planSpec } from "../plan/plan-spec.ts";
import { lacksVerification, parseRemaining } from "../posts/facts.ts";
import { issueBackoff } from "../store/backoffs.ts";
import { listJobsOfIssue, saveHandled } from "../store/jobs.ts";
import { describeError } from "../system/user-error.ts";
import { safeInline } from "../text/escape.ts";
import { hasCommit, isAncestor } from "../workspace/history.ts";
import { fetchMirror } from "../workspace/mirror.ts";
import { reconcile } from "../workspace/reconcile.ts";
import type { RepoRuntime } from "../workspace/repo-runtime.ts";
import { buildBriefing } from "./briefing/briefing.ts";
import { backoffAfter, hasNoTriesLeft, inRepoScope, scopeOf } from "./failures/failure-scope.ts";
import { beginMerging, mergeInTarget } from "./merge-in-target.ts";
import { planBranch } from "./plan-branch.ts";
import { planCarried, planPushRetry, planUnpushedWork } from "./plan-takeover.ts";
import { withoutRemovedCommits } from "./stages/follow-base.ts";

/** Fetches, finds where the work left off, and gathers what the agent will be told. Null if there is nothing to do. */
export async function beginJob(task: NewTask, run: RunContext, repo: RepoRuntime): Promise<Job | null> {
  const spec = planSpec(task);
  const history = listJobsOfIssue(run.store, spec.repoId, spec.issue).filter(
    (job) => !isFailedProbe(job, outcomeOf(job)),
  );
  const fresh = newJob(spec, await findBranch(spec, task.repo, history, repo), run.now());
  const last = history.at(-1)?.branch.name === fresh.branch.name ? history.at(-1) : undefined;
  const pull = task.repo.pulls.find((it) => it.issue === spec.issue);
  try {
    const retry = last && planPushRetry(last, fresh, task);
    if (retry) return retry;
    const successor = last ? await takeOver(fresh, last, repo) : fresh;
    const { head, target, name } = successor.branch;
    if (head === target.sha) return await brief(successor, task, last, run, repo);
    const { kind, job } = await withoutRemovedCommits(successor, target, listFormerTips(history, name, pull), repo);
    return kind === "sound" ? await brief(job, task, last, run, repo) : job;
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

/** The job with its briefing, and with the base merged in where that is due. */
async function brief(
  unbriefed: Job,
  task: NewTask,
  last: Job | undefined,
  run: RunContext,
  repo: RepoRuntime,
): Promise<Job | null> {
  const { pull, head, start } = unbriefed.branch;
  // This task was planned only to park a branch with removed commits, so the gate was not asked. The branch has none
  // any more, and a session must wait for the next plan.
  if (purposeOf(task) === null) return null;
  const job: Job = { ...unbriefed, briefing: await buildBriefing(task, unbriefed.branch, last, run, repo) };
  // Work that is resumed needs what has landed since, such as an issue that it was told to wait for.
  if (task.kind === "implement") return pull || head === start || job.spec.plans ? job : mergeInTarget(job, repo);
  if (!task.feedback.conflict) return job;
  const merging = await beginMerging(job, task.pull, task.feedback, repo);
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

/** The issue's branch, at the tip that GitHub has for it, or else at the base. */
async function findBranch(
  spec: JobSpec,
  { issues, pulls }: RepoSnapshot,
  history: Job[],
  repo: RepoRuntime,
): Promise<Branch> {
  const issue = issues.find(({ number }) => number === spec.issue);
  const pull = pulls.find((it) => it.issue === spec.issue);
  const { base, baseSha, branches } = await inRepoScope(() =>
    fetchMirror(repo.mirror, { base: pull?.base ?? repo.config.base }),
  );
  const finished = [
    ...(issue?.pulls ?? []).filter((it) => it.state !== "OPEN" && !it.isCrossRepository).map(({ branch }) => branch),
    ...history.filter(({ branch }) => branch.pull).map(({ branch }) => branch.name),
  ];
  const last = history.at(-1)?.branch.name ?? null;
  const name =
    pull?.branch ??
    planBranch({ issue: spec.issue, title: spec.title, last, onRemote: [...branches.keys()], finished });
  const tip = branches.get(name) ?? null;
  if (pull && !tip) throw new Error(`The branch ${name} is not on the remote.`);
  return {
    name,
    pull: pull ? { number: pull.number, url: pull.url } : null,
    target: { name: base, sha: baseSha },
    start: baseSha,
    diffBase: baseSha,
    startTip: tip,
    builtOn: tip,
    head: tip ?? baseSha,
    shelved: null,
    resumesFailure: false,
    conflicts: [],
    salvaged: [],
    leftFiles: [],
    verification: null,
    pullLacksPass: pull !== undefined && lacksVerification(pull.body),
    wasRewritten: false,
    change: null,
    ownChanges: [],
    pullRemaining: pull ? parseRemaining(pull.body) : [],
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
  const base = (await isAncestor(mirror, earlier, target.sha)) ? target.sha : earlier;
  const result = await reconcile(mirror, { ours: resumed.head, builtOn: resumed.builtOn, remote, base, identity });
  return result.kind === "ready"
    ? withBranch(successor, { head: result.sha, salvaged: last.branch.salvaged })
    : successor;
}
