import { hasStatus } from "../../github/errors.ts";
import { readReplacedTips } from "../../github/pull-history.ts";
import { ensurePull, type PullAddress } from "../../github/pull-writes.ts";
import type { Subject } from "../../github/subject.ts";
import { stackOf, verificationOf } from "../../model/branch.ts";
import { ended, type Job, type StageOf, withBranch } from "../../model/job.ts";
import { type Outcome, stopped, type WorkOutcome } from "../../model/outcome.ts";
import { holdsBackFailure, planWithdrawal, pullOf } from "../../plan/plan-publication.ts";
import { findPost } from "../../posts/post.ts";
import { renderTitle } from "../../posts/render-description.ts";
import { renderPullBody } from "../../posts/render-pull-body.ts";
import { withStackNote, withTitleWarning } from "../../posts/stack-note.ts";
import { saveJob } from "../../store/jobs.ts";
import type { Store } from "../../store/records.ts";
import { withholdSecrets } from "../../system/secrets.ts";
import { fetchMirror } from "../../workspace/mirror.ts";
import { pushBranch } from "../../workspace/push.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";
import { inRepoScope, ScopedError } from "../failures/failure-scope.ts";
import { buildOn } from "./check.ts";
import { followBase } from "./follow-base.ts";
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
  // Opened just before a crash. The owner may even have merged it since.
  if (pull && findPost([pull], job.id, repo.viewer)) return announcing(withBranch(known, { builtOn: head }), outcome);
  const why = planWithdrawal(job, subject, repo);
  if (why) return ended(job, { kind: "withdrawn", why });
  if (!push) return announcing(known, outcome);
  if (holdsBackFailure(job, pull)) return announcing(known, outcome.kind === "asked" ? outcome : stopped("verify"));
  // A push that landed just before a crash may have been force-pushed away since. Pushing again would undo that.
  const wasPushed =
    subject.branchTip === head || (pull && (await readReplacedTips(repo.github, pull.id)).includes(head));
  if (wasPushed && pull) return announcing(withBranch(known, { builtOn: head }), outcome);
  if (pull?.autoMerge || pull?.isInMergeQueue) return null;
  const aimed = await followBase(wasPushed ? withBranch(known, { builtOn: head }) : known, outcome, subject, repo);
  // Looked at before the push: after a force-push that only took commits away, git would accept ours and restore them.
  const moved = subject.branchTip === aimed.branch.builtOn ? null : await takeInRemote(aimed, outcome, repo);
  if (moved || aimed.stage.kind === "check") return moved ?? aimed;
  const result = wasPushed ? null : await pushBranch(repo.mirror, head, job.branch.name);
  if (result?.kind === "queued") return null;
  if (result?.kind === "refused") return announcing(aimed, { ...result, intended: outcome });
  if (result?.kind === "behind") return catchUp(aimed, outcome, repo);
  const pushed = withBranch(aimed, { builtOn: head });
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

async function catchUp(job: Job, outcome: WorkOutcome, repo: RepoRuntime): Promise<Job> {
  const caughtUp = await takeInRemote(job, outcome, repo);
  if (caughtUp) return caughtUp;
  throw new Error(`GitHub rejected the push to ${job.branch.name} as out of date, but shows no newer commit.`);
}

/** Builds on what someone else pushed, which then has to be checked and verified again. Null if nobody did. */
async function takeInRemote(job: Job, outcome: WorkOutcome, repo: RepoRuntime): Promise<Job | null> {
  const { branches } = await inRepoScope(() => fetchMirror(repo.mirror, { base: job.branch.target.name }));
  const remote = branches.get(job.branch.name) ?? null;
  if (remote === job.branch.builtOn) return null;
  const rebuilt = await buildOn(job, remote, repo);
  return rebuilt ? { ...rebuilt, stage: { kind: "check", outcome } } : announcing(job, stopped("diverged"));
}

function openPull(job: Job, repo: RepoRuntime): Promise<PullAddress | null> {
  const [hasFailed, stack] = [verificationOf(job.branch)?.kind === "failed", stackOf(job.branch)];
  const title = withholdSecrets(renderTitle(job), repo.secrets);
  const body = withholdSecrets(renderPullBody(job, hasFailed), repo.secrets);
  const pull = {
    title,
    body: withStackNote(body, stack, job, true),
    head: job.branch.name,
    base: job.branch.target.name,
    draft: hasFailed || stack !== null,
    withoutDraft: { title: withTitleWarning(title, stack), body: withStackNote(body, stack, job, false) },
  };
  return ensurePull(repo.github, repo.name, pull, async () => {
    const found = pullOf(job, await readSubjectOf(job, repo), repo.viewer);
    return found && addressOf(found);
  }).catch((error: unknown) => {
    // Pull requests are switched off, or the token may not open one.
    throw hasStatus(error, 403, 404, 410) ? new ScopedError("permission", error) : error;
  });
}
