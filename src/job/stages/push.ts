import type { GitHub } from "../../github/client.ts";
import { readReplacedTips } from "../../github/pull-history.ts";
import { ensurePull, type PullAddress } from "../../github/pull-writes.ts";
import type { Pull } from "../../github/pulls.ts";
import { readSubject, type Subject } from "../../github/subject.ts";
import { type Job, type Outcome, type StageOf, verificationOf } from "../../model/job.ts";
import type { Place } from "../../model/snapshot.ts";
import { findPost } from "../../posts/post.ts";
import { renderPullBody } from "../../posts/render-pull-body.ts";
import type { Store } from "../../store/database.ts";
import { saveJob } from "../../store/jobs.ts";
import { withholdSecrets } from "../../system/secret-text.ts";
import { plainTitle } from "../../text/escape.ts";
import { fetchMirror } from "../../workspace/mirror.ts";
import { pushBranch } from "../../workspace/push.ts";
import type { Workshop } from "../../workspace/repo-runtime.ts";
import { buildOn } from "./check.ts";
import { stopped } from "./plan-outcome.ts";
import { holdsBackFailure, planWithdrawal, pullOf } from "./plan-publication.ts";

export interface Destination {
  github: GitHub;
  place: Place;
}

export function readSubjectOf(job: Job, { github, place }: Destination): Promise<Subject> {
  return readSubject(github, place.repo.name, job.issue, job.branch);
}

export function withdrawn(job: Job, why: string): Job {
  return { ...job, stage: { kind: "ended", outcome: { kind: "withdrawn", why }, link: null } };
}

/** Pushes the work and opens its pull request, if `subject` shows that they are still wanted. Null means wait. */
export async function pushWork(
  job: Job,
  { outcome, push }: StageOf<"push">,
  subject: Subject,
  to: Destination,
  workshop: Workshop,
  store: Store,
): Promise<Job | null> {
  const pull = pullOf(job, subject, to.place.viewer);
  // Opened just before a crash. The owner may even have merged it since.
  if (pull && findPost([pull], job.id, to.place.viewer))
    return announcing({ ...job, pull: addressOf(pull), builtOn: job.head }, outcome);
  const why = planWithdrawal(job, subject, to.place);
  if (why) return withdrawn(job, why);
  const known: Job = { ...job, pull: pull ? addressOf(pull) : null };
  if (!push) return announcing(known, outcome);
  if (holdsBackFailure(job, pull)) return announcing(known, outcome.kind === "asked" ? outcome : stopped("verify"));

  if (!(await wasPushed(job, subject, pull, to.github))) {
    if (pull?.autoMerge) return null;
    const detour = await pushCommit(known, outcome, subject.branchTip, workshop);
    if (detour) return detour;
  }
  const pushed: Job = { ...known, builtOn: job.head };
  if (pushed.pull || outcome.kind !== "finished") return announcing(pushed, outcome);
  saveJob(store, pushed);
  const opened = await openPull(pushed, to, workshop);
  return announcing({ ...pushed, pull: opened }, opened ? outcome : stopped("no-commits"));
}

/** A push that landed just before a crash may have been force-pushed away since. Pushing again would undo that. */
async function wasPushed({ head }: Job, subject: Subject, pull: Pull | undefined, github: GitHub): Promise<boolean> {
  return subject.branchTip === head || (pull !== undefined && (await readReplacedTips(github, pull.id)).includes(head));
}

function announcing(job: Job, outcome: Outcome): Job {
  return { ...job, stage: { kind: "announce", outcome } };
}

function addressOf({ number, url }: PullAddress): PullAddress {
  return { number, url };
}

/** Null once the commit is on GitHub; otherwise the job at the stage that it has to go through instead. */
async function pushCommit(job: Job, outcome: Outcome, tip: string | null, workshop: Workshop): Promise<Job | null> {
  // Looked at before the push: after a force-push that only took commits away, git would accept ours and restore them.
  const moved = tip === job.builtOn ? null : await takeInRemote(job, outcome, workshop);
  if (moved) return moved;
  const result = await pushBranch(workshop.mirror, job.head, job.branch);
  if (result.kind === "pushed") return null;
  if (result.kind === "refused") return announcing(job, { ...result, intended: outcome });
  const caughtUp = await takeInRemote(job, outcome, workshop);
  if (caughtUp) return caughtUp;
  throw new Error(`GitHub rejected the push to ${job.branch} as out of date, but shows no newer commit.`);
}

/** Builds on what someone else pushed, which then has to be checked and verified again. Null if nobody did. */
async function takeInRemote(job: Job, outcome: Outcome, workshop: Workshop): Promise<Job | null> {
  const { branches } = await fetchMirror(workshop.mirror, { base: job.base.name });
  const remote = branches.get(job.branch) ?? null;
  if (remote === job.builtOn) return null;
  const rebuilt = await buildOn(job, remote, workshop);
  return rebuilt ? { ...rebuilt, stage: { kind: "check", outcome } } : announcing(job, stopped("diverged"));
}

function openPull(job: Job, to: Destination, { secrets }: Workshop): Promise<PullAddress | null> {
  const draft = verificationOf(job)?.kind === "failed";
  const title = plainTitle(job.report?.title ?? "") || plainTitle(job.title) || `Issue ${job.issue}`;
  const pull = {
    title: withholdSecrets(title, secrets),
    body: withholdSecrets(renderPullBody(job, draft), secrets),
    head: job.branch,
    base: job.base.name,
    draft,
  };
  return ensurePull(to.github, to.place.repo.name, pull, async () => {
    const found = pullOf(job, await readSubjectOf(job, to), to.place.viewer);
    return found && addressOf(found);
  });
}
