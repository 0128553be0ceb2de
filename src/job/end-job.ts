import type { Repo } from "../github/poll.ts";
import type { NightEvent } from "../model/event.ts";
import type { Job, Outcome, StageOf } from "../model/job.ts";
import { renderJobEvent } from "../posts/render-job-event.ts";
import { renderReason } from "../posts/render-outcome.ts";
import { clearSetbacks, forgetInterruptions, holdRepo, lastSuccess, nextSetback } from "../store/backoffs.ts";
import type { Store } from "../store/database.ts";
import { saveEvent } from "../store/events.ts";
import { saveHandled, saveJob } from "../store/jobs.ts";

/** Records the end of a job and all that follows from it, in one transaction. */
export function endJob(
  store: Store,
  job: Job,
  { outcome, link }: StageOf<"ended">,
  repo: Repo & { mirror: string },
  now: number,
): Job {
  // A refused push is retried from this record, and may then need a repair.
  const ended: Job = {
    ...job,
    repo: repo.name,
    endedAt: now,
    briefing: outcome.kind === "refused" ? job.briefing : "",
  };
  store.transaction(() => {
    saveJob(store, ended);
    if (outcome.kind === "not-started") return reportRepoFailure(store, repo, renderReason(outcome), now);
    // Account trouble is told once, however often it is met before it is mended.
    const isAccount = outcome.kind === "interrupted" && outcome.cause !== "shutdown";
    const key = isAccount ? `account/${outcome.cause}/${lastSuccess(store)}` : job.id;
    saveEvent(store, { key, at: now, event: renderJobEvent(ended, outcome, { ...repo, link }) });
    if (outcome.kind === "interrupted") return;
    if (job.feedback && job.pull) saveHandled(store, job.repoId, job.pull.number, job.feedback.settles);
    if (outcome.kind === "withdrawn") return;
    if (provesHealth(outcome)) clearSetbacks(store, job, now);
    else forgetInterruptions(store, job);
  })();
  return ended;
}

function provesHealth(outcome: Outcome): boolean {
  return outcome.kind !== "stopped" || (outcome.cause !== "crash" && outcome.cause !== "interruptions");
}

/** Holds the repo with a growing delay, and says so once. `detail` is Markdown that is safe to post. */
export function reportRepoFailure(store: Store, repo: Repo, detail: string, now: number): void {
  const { since } = holdRepo(store, repo.id, detail, now);
  const text = `${detail} No label was changed, and ralph will try again.`;
  const event: NightEvent = {
    kind: "paused",
    repo: repo.name,
    isPrivate: repo.isPrivate,
    number: null,
    title: "",
    link: null,
    text,
    notes: [],
    isFailure: true,
  };
  saveEvent(store, { key: `repo/${repo.id}/${since}`, at: now, event });
}

/** A job that has its work done keeps it, and tries the failed step again later. */
export function reportJobFailure(store: Store, job: Job, repo: Repo, detail: string, now: number): void {
  const setback = nextSetback(job.setback, `Its work is saved, but could not be finished. ${detail}`, now);
  store.transaction(() => {
    saveJob(store, { ...job, setback } as Job);
    // The cause may be the repo's, and then each new job there would be paid for and get stuck too.
    if (setback.failures === 1)
      holdRepo(store, repo.id, `Waits, because the job for ${repo.name}#${job.issue} could not be finished.`, now);
    const event: NightEvent = {
      kind: "paused",
      repo: repo.name,
      isPrivate: repo.isPrivate,
      number: job.issue,
      title: job.title,
      link: null,
      text: setback.detail,
      notes: [],
      isFailure: true,
    };
    saveEvent(store, { key: `${job.id}/failing`, at: now, event });
  })();
}
