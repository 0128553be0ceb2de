import { readReplacedTips } from "../../github/pull-history.ts";
import { ensurePull, type PullAddress } from "../../github/pull-writes.ts";
import type { Subject } from "../../github/subject.ts";
import { verificationOf } from "../../model/branch.ts";
import { ended, type Job, reportOf, type StageOf, withBranch } from "../../model/job.ts";
import { type Outcome, stopped, type WorkOutcome } from "../../model/outcome.ts";
import { findPost } from "../../posts/post.ts";
import { renderPullBody } from "../../posts/render-pull-body.ts";
import { saveJob } from "../../store/jobs.ts";
import type { Store } from "../../store/records.ts";
import { withholdSecrets } from "../../system/secrets.ts";
import { plainTitle } from "../../text/escape.ts";
import { fetchMirror } from "../../workspace/mirror.ts";
import { pushBranch } from "../../workspace/push.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";
import { buildOn } from "./check.ts";
import { holdsBackFailure, planWithdrawal, pullOf } from "./plan-publication.ts";
import { readSubjectOf } from "./poster.ts";

/** Pushes the work and opens its pull request, if `subject` shows that they are still wanted. Null means wait. */
export async function pushWork(
  job: Job,
  { outcome, push }: StageOf<"push">,
  subject: Subject,
  repo: RepoRuntime,
  store: Store,
): Promise<Job | null> {
  const { head } = job.branch;
  const pull = pullOf(job, subject, repo.viewer);
  const known = withBranch(job, { pull: pull ? addressOf(pull) : null });
  const pushed = withBranch(known, { builtOn: head });
  // Opened just before a crash. The owner may even have merged it since.
  if (pull && findPost([pull], job.id, repo.viewer)) return announcing(pushed, outcome);
  const why = planWithdrawal(job, subject, repo);
  if (why) return ended(job, { kind: "withdrawn", why });
  if (!push) return announcing(known, outcome);
  if (holdsBackFailure(job, pull)) return announcing(known, outcome.kind === "asked" ? outcome : stopped("verify"));
  // A push that landed just before a crash may have been force-pushed away since. Pushing again would undo that.
  const wasPushed =
    subject.branchTip === head || (pull && (await readReplacedTips(repo.github, pull.id)).includes(head));
  if (!wasPushed) {
    if (pull?.autoMerge) return null;
    const detour = await pushCommit(known, outcome, subject.branchTip, repo);
    if (detour) return detour;
  }
  if (pull || outcome.kind !== "finished") return announcing(pushed, outcome);
  saveJob(store, pushed);
  const opened = await openPull(pushed, repo);
  return announcing(withBranch(pushed, { pull: opened }), opened ? outcome : stopped("no-commits"));
}

function announcing(job: Job, outcome: Outcome): Job {
  return { ...job, stage: { kind: "announce", outcome } };
}

function addressOf({ number, url }: PullAddress): PullAddress {
  return { number, url };
}

/** Null once the commit is on GitHub; otherwise the job at the stage that it has to go through instead. */
async function pushCommit(job: Job, outcome: WorkOutcome, tip: string | null, repo: RepoRuntime): Promise<Job | null> {
  const { name, head, builtOn } = job.branch;
  // Looked at before the push: after a force-push that only took commits away, git would accept ours and restore them.
  const moved = tip === builtOn ? null : await takeInRemote(job, outcome, repo);
  if (moved) return moved;
  const result = await pushBranch(repo.mirror, head, name);
  if (result.kind === "pushed") return null;
  if (result.kind === "refused") return announcing(job, { ...result, intended: outcome });
  const caughtUp = await takeInRemote(job, outcome, repo);
  if (caughtUp) return caughtUp;
  throw new Error(`GitHub rejected the push to ${name} as out of date, but shows no newer commit.`);
}

/** Builds on what someone else pushed, which then has to be checked and verified again. Null if nobody did. */
async function takeInRemote(job: Job, outcome: WorkOutcome, repo: RepoRuntime): Promise<Job | null> {
  const { branches } = await fetchMirror(repo.mirror, { base: job.branch.target.name });
  const remote = branches.get(job.branch.name) ?? null;
  if (remote === job.branch.builtOn) return null;
  const rebuilt = await buildOn(job, remote, repo);
  return rebuilt ? { ...rebuilt, stage: { kind: "check", outcome } } : announcing(job, stopped("diverged"));
}

function openPull(job: Job, repo: RepoRuntime): Promise<PullAddress | null> {
  const draft = verificationOf(job.branch)?.kind === "failed";
  const title = plainTitle(reportOf(job)?.title ?? "") || plainTitle(job.spec.title) || `Issue ${job.spec.issue}`;
  const pull = {
    title: withholdSecrets(title, repo.secrets),
    body: withholdSecrets(renderPullBody(job, draft), repo.secrets),
    head: job.branch.name,
    base: job.branch.target.name,
    draft,
  };
  return ensurePull(repo.github, repo.name, pull, async () => {
    const found = pullOf(job, await readSubjectOf(job, repo), repo.viewer);
    return found && addressOf(found);
  });
}
