import type { Repo } from "../github/poll.ts";
import { failureEvent } from "../model/event.ts";
import { isFailedProbe, type Job, type StageOf } from "../model/job.ts";
import { lessonsOf } from "../model/lessons.ts";
import { holdsItsRepo, intendedOf, type Outcome } from "../model/outcome.ts";
import { renderJobEvent } from "../posts/render-job-event.ts";
import { renderReason } from "../posts/render-outcome.ts";
import {
  holdRepo,
  interruptions,
  nextBackoff,
  noteJobSuccess,
  readAccountSuccess,
  refusal,
} from "../store/backoffs.ts";
import { saveEvent } from "../store/events.ts";
import { saveHandled, saveJob } from "../store/jobs.ts";
import { addPendingLessons } from "../store/lessons.ts";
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
  // Work that could not be published is retried from this record, and may then need a repair. No other job needs its briefing again.
  const briefing = intendedOf(outcome) ? job.briefing : { ...job.briefing, text: "" };
  const done: Job = { ...job, endedAt: now, briefing, spec: { ...job.spec, repo: repo.name } };
  const { feedback, issue } = job.spec;
  const { pull } = job.branch;
  const account = repo.config.agent.billing;
  store.transaction(() => {
    saveJob(store, done);
    if (outcome.kind === "not-started") return reportRepoFailure(store, repo, renderReason(outcome), now);
    if (outcome.kind !== "interrupted") saveRefusal(store, done, outcome, now);
    if (isFailedProbe(job, outcome)) return;
    // Account trouble is reported once, however often it is met before it is mended.
    const isAccount = outcome.kind === "interrupted" && outcome.cause !== "shutdown";
    const key = isAccount ? `account/${outcome.cause}/${readAccountSuccess(store, account)}` : job.id;
    const event = renderJobEvent(done, outcome, { isPrivate: repo.isPrivate, link, mirror: repo.mirror.dir });
    saveEvent(store, { key, at: now, event });
    if (outcome.kind === "interrupted") return;
    if (feedback && pull) saveHandled(store, repo.id, pull.number, feedback.settles);
    if (outcome.kind === "withdrawn") return;
    if (repo.config.review.lessons && outcome.kind !== "withheld") addPendingLessons(store, repo.id, lessonsOf(job));
    if (provesHealth(outcome)) noteJobSuccess(store, account, repo.id, now);
    interruptions.of(repo.id, issue).write(store, null);
  })();
  return done;
}

function provesHealth(outcome: Outcome): boolean {
  if (outcome.kind === "stuck") return false;
  return outcome.kind !== "stopped" || (outcome.cause !== "crash" && outcome.cause !== "interruptions");
}

/** Holds the repo with a growing delay, and says so once. `detail` is Markdown that is safe to post. */
export function reportRepoFailure(store: Store, repo: Repo, detail: string, now: number): void {
  const { since } = holdRepo(store, repo.id, detail, now);
  const event = failureEvent(repo, null, `${detail} No label was changed, and ralph will try again.`);
  saveEvent(store, { key: `repo/${repo.id}/${since}`, at: now, event: { ...event, holdsRepo: true } });
}

/** While a refusal that concerns the whole repo is on record, the planner starts no session there, and tries the push again. */
function saveRefusal(store: Store, { id, spec }: Job, outcome: Outcome, now: number): void {
  const record = refusal.of(spec.repoId, spec.issue);
  const backoff = nextBackoff(record.read(store)?.backoff ?? null, renderReason(outcome), now);
  record.write(store, holdsItsRepo(outcome) && intendedOf(outcome) ? { jobId: id, backoff } : null);
}
