import type { GitHub } from "../github/client.ts";
import { bestEffort } from "../github/errors.ts";
import { readSubject } from "../github/subject.ts";
import { ended, type Job } from "../model/job.ts";
import type { RepoRef, RepoSnapshot } from "../model/snapshot.ts";
import { planEarlyEnd } from "../plan/plan-publication.ts";
import { planProbe } from "../plan/plan-refusals.ts";
import { refusal } from "../store/backoffs.ts";
import { listOpenJobs, readJob } from "../store/jobs.ts";
import type { Store } from "../store/records.ts";

/** A repo's unfinished jobs, and the probes for its refused pushes. */
export async function readJobs(
  github: GitHub,
  store: Store,
  repo: RepoRef,
): Promise<Pick<RepoSnapshot, "openJobs" | "probes">> {
  const probes = [...refusal.of(repo.id).list(store).values()].flatMap(({ jobId, backoff }) => {
    const refused = readJob(store, jobId);
    return (refused && planProbe(refused, backoff)) ?? [];
  });
  return {
    openJobs: await withEarlyEnds(listOpenJobs(store, repo.id), github, repo),
    probes: await withEarlyEnds(probes, github, repo),
  };
}

/**
 * A job may wait for hours, and its issue leaves the poll when it is closed, so that issue is read directly.
 * A job that the owner has withdrawn is returned at the stage `ended`.
 */
async function withEarlyEnds(jobs: readonly Job[], github: GitHub, repo: RepoRef): Promise<Job[]> {
  const current: Job[] = [];
  for (const job of jobs) {
    const mayWait = job.backoff !== null || job.stage.kind === "attempt" || job.stage.kind === "push";
    const subject = mayWait && (await bestEffort(readSubject(github, repo.name, job.spec.issue, job.branch.name)));
    const outcome = subject && planEarlyEnd(job, subject, repo);
    current.push(outcome ? { ...ended(job, outcome), backoff: null } : job);
  }
  return current;
}
