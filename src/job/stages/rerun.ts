import { listActionsJobs, rerunFailedJobs } from "../../github/checks.ts";
import { isIsolatedFailure, isUncertain } from "../../github/errors.ts";
import type { Pull } from "../../github/pulls.ts";
import { type CiFailure, type Rerun, rerunRound } from "../../model/feedback.ts";
import { type Job, reportOf, withFeedback } from "../../model/job.ts";
import type { Outcome } from "../../model/outcome.ts";
import { findPost, parseKey } from "../../posts/post.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";

/**
 * Has GitHub run the failed jobs again, once for each head, if the agent found a flake and nothing to mend.
 * The job then holds what took effect. If every check runs again, the round has come to a good end.
 */
export async function ensureRerun(
  job: Job,
  outcome: Outcome,
  pull: Pull | undefined,
  repo: RepoRuntime,
): Promise<{ job: Job; outcome: Outcome }> {
  const { feedback } = job.spec;
  if (!feedback || !pull || !isFlake(job, outcome, pull)) return { job, outcome };
  // After a crash, a post that has asked the owner to do it stays true.
  const posted = findPost(pull.comments, job.id, repo.viewer);
  if (posted && parseKey(posted, repo.viewer)?.parks) return { job, outcome };
  const round = rerunRound(job.branch.head);
  const hadItsTurn = pull.comments.some((it) => it !== posted && parseKey(it, repo.viewer)?.settles?.includes(round));
  const reruns: Rerun[] = [];
  for (const runId of new Set(feedback.failures.map((failure) => failure.job?.runId))) {
    const failures = feedback.failures.filter((failure) => failure.job?.runId === runId);
    const result = !runId ? "not-actions" : hadItsTurn ? "repeated" : await ensureRunRepeated(runId, failures, repo);
    const url = runId ? `${repo.url}/actions/runs/${runId}` : `${pull.url}/checks`;
    reruns.push({ names: failures.map(({ name }) => name), url, result });
  }
  const started = reruns.filter(({ result }) => result === "started").length;
  const settles = started > 0 ? [...feedback.settles, round] : feedback.settles;
  return {
    job: withFeedback(job, { ...feedback, reruns, settles }),
    outcome: started === reruns.length ? { kind: "finished" } : outcome,
  };
}

/** A push makes CI run anyway, whether it is ralph's or the owner's. */
function isFlake(job: Job, outcome: Outcome, pull: Pull): boolean {
  const { head, startTip } = job.branch;
  if (!reportOf(job)?.flaky || job.spec.feedback?.failures.length === 0) return false;
  if (pull.state !== "OPEN" || head !== startTip || head !== pull.branchTip?.sha) return false;
  return outcome.kind === "stopped" ? ["no-change", "no-commits"].includes(outcome.cause) : outcome.kind === "finished";
}

/** GitHub itself remembers an attempt that a crash kept out of the post. */
async function ensureRunRepeated(
  runId: string,
  failures: readonly CiFailure[],
  { github, name }: RepoRuntime,
): Promise<Rerun["result"]> {
  const readEarlier = async (): Promise<Rerun["result"] | undefined> => {
    const jobs = await listActionsJobs(github, name, runId);
    const failed = jobs.find(({ id }) => failures.some(({ job }) => job?.id === id));
    if (!failed) return jobs.length > 0 ? "started" : undefined;
    return failed.run_attempt > 1 ? "repeated" : undefined;
  };
  const start = (): Promise<Rerun["result"]> => rerunFailedJobs(github, name, runId).then(() => "started");
  try {
    return (await readEarlier()) ?? (await github.createOnce(start, readEarlier));
  } catch (error) {
    if (!isIsolatedFailure(error) || isUncertain(error)) throw error;
    return "refused";
  }
}
