import type { Repo } from "../github/poll.ts";
import { pausedEvent } from "../model/event.ts";
import type { Job, StageOf } from "../model/job.ts";
import type { Outcome } from "../model/outcome.ts";
import { renderJobEvent } from "../posts/render-job-event.ts";
import { renderReason } from "../posts/render-outcome.ts";
import { holdRepo, interruptions, nextBackoff, noteJobSuccess, readAccountSuccess } from "../store/backoffs.ts";
import { saveEvent } from "../store/events.ts";
import { saveHandled, saveJob } from "../store/jobs.ts";
import type { Store } from "../store/records.ts";
import type { RepoRuntime } from "../workspace/repo-runtime.ts";

/** Records the end of a job and all that follows from it, in one transaction. */
export function endJob(
  store: Store,
  job: Job,
  { outcome, link }: StageOf<"ended">,
  repo: RepoRuntime,
  now: number,
): Job {
  // A refused push is retried from this record, and may then need a repair. No other job needs its briefing again.
  const briefing = outcome.kind === "refused" ? job.briefing : { ...job.briefing, text: "" };
  const done: Job = { ...job, endedAt: now, briefing, spec: { ...job.spec, repo: repo.name } };
  const { feedback, issue } = job.spec;
  const { pull } = job.branch;
  const account = repo.config.agent.billing;
  store.transaction(() => {
    saveJob(store, done);
    if (outcome.kind === "not-started") return reportRepoFailure(store, repo, renderReason(outcome), now);
    // Account trouble is reported once, however often it is met before it is mended.
    const isAccount = outcome.kind === "interrupted" && outcome.cause !== "shutdown";
    const key = isAccount ? `account/${outcome.cause}/${readAccountSuccess(store, account)}` : job.id;
    const event = renderJobEvent(done, outcome, { isPrivate: repo.isPrivate, link, mirror: repo.mirror.dir });
    saveEvent(store, { key, at: now, event });
    if (outcome.kind === "interrupted") return;
    if (feedback && pull) saveHandled(store, repo.id, pull.number, feedback.settles);
    if (outcome.kind === "withdrawn") return;
    if (provesHealth(outcome)) noteJobSuccess(store, account, repo.id, now);
    interruptions.of(repo.id, issue).write(store, null);
  })();
  return done;
}

function provesHealth(outcome: Outcome): boolean {
  return outcome.kind !== "stopped" || (outcome.cause !== "crash" && outcome.cause !== "interruptions");
}

/** Holds the repo with a growing delay, and says so once. `detail` is Markdown that is safe to post. */
export function reportRepoFailure(store: Store, repo: Repo, detail: string, now: number): void {
  const { since } = holdRepo(store, repo.id, detail, now);
  const event = pausedEvent(repo, null, `${detail} No label was changed, and ralph will try again.`);
  saveEvent(store, { key: `repo/${repo.id}/${since}`, at: now, event: { ...event, isFailure: true } });
}

/** A job that has its work done keeps it, and tries the failed stage again later. */
export function reportJobFailure(store: Store, job: Job, repo: Repo, detail: string, now: number): void {
  const { issue: number, title } = job.spec;
  const backoff = nextBackoff(job.backoff, `Its work is saved, but could not be finished. ${detail}`, now);
  store.transaction(() => {
    saveJob(store, { ...job, backoff });
    // The cause may be the repo's, and then each new job there would be paid for and get stuck too.
    if (backoff.failures === 1)
      holdRepo(store, repo.id, `Waits, because the job for ${repo.name}#${number} could not be finished.`, now);
    const event = pausedEvent(repo, { number, title }, backoff.detail);
    saveEvent(store, { key: `${job.id}/failing`, at: now, event: { ...event, isFailure: true } });
  })();
}
