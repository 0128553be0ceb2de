import * as z from "zod";
import { keepSkippedRepos } from "../../config/config.ts";
import { holdSchema } from "../../model/hold.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Task } from "../../model/task.ts";
import type { RunContext } from "../../observe/context.ts";
import { planPolicy } from "../../plan/plan-window.ts";
import { approverOf } from "../../posts/approver.ts";
import { renderMention } from "../../posts/render-comments.ts";
import { listUnreportedEvents } from "../../store/events.ts";
import { type Store, StoredRecord } from "../../store/records.ts";
import { hasElapsed } from "../../system/clock.ts";
import { loadMainLogRepo } from "../log/log-issue.ts";
import { listLogRepos, logFor, planShownHolds } from "../log/plan-logs.ts";
import { type Review, reviewSchema } from "../merge-order/review.ts";
import { listDueRetries } from "../merge-order/together-retries.ts";
import { ensureGroupRecords, saveFirstGroups } from "../stats/first-groups.ts";
import { planPullStates, pullStateSchema, pullsFingerprint } from "./plan-pull-states.ts";
import { type Digest, heldFingerprint } from "./render-digest.ts";
import { updateLog } from "./update-log.ts";

/** How a run left things. */
export interface RunReport extends Pick<Digest, "holds" | "ending" | "gate"> {
  snapshot: Snapshot;
  /** Called only for a comment that may change, as it takes git. It runs `verify` after a push, and in `retryIn`. */
  buildReview(retryIn: readonly string[]): Promise<Review>;
}

/** What the last digest said was held, and its review plan. */
export const reportedHolds = new StoredRecord("told-holds", "cache", z.array(holdSchema));
const reportedReview = new StoredRecord("told-review", "cache", reviewSchema);
/** The pull requests as the digests last showed them, and when a repo's plan could last not be made. */
const followedPulls = new StoredRecord(
  "told-pulls",
  "cache",
  z.object({ states: z.array(pullStateSchema), failedAt: z.number().nullable() }),
);
/** How long until a plan that could not be made is tried again. */
const REPLAN_MS = 30 * 60_000;
/** By repo id: who last applied `ready` there. The digest is written when those issues have left the plan. */
const approver = new StoredRecord("approver", "cache", z.string());

export function saveApprovers(store: Store, queue: readonly Task[]): void {
  const latest = new Map(queue.flatMap((task) => (task.kind === "implement" ? [[task.repo.id, task] as const] : [])));
  for (const [repoId, { issue, repo }] of latest) approver.of(repoId).write(store, approverOf(issue, repo));
}

/**
 * Brings tonight's comment up to date on each log that has news. On the others, the review plan of the last comment
 * follows the pull requests. Returns the addresses of the comments that were written.
 */
export async function postDigests(run: RunContext, report: RunReport): Promise<string[]> {
  const { config, store } = run;
  const { snapshot, ending, gate } = report;
  const [reported, followed] = [reportedHolds.read(store) ?? [], followedPulls.read(store)];
  const events = listUnreportedEvents(store, "digested");
  const { holds, states } = keepSkippedRepos(
    { holds: report.holds, states: planPullStates(snapshot, planPolicy(config.schedule, snapshot.now, null)) },
    { holds: reported, states: followed?.states ?? [] },
    config,
  );
  const retryIn = listDueRetries(store, snapshot);
  const failedAt = followed?.failedAt ?? null;
  const isRetry = retryIn.length > 0 || (failedAt !== null && hasElapsed(REPLAN_MS, failedAt, run.now()));
  const planMayBeStale = isRetry || pullsFingerprint(states) !== pullsFingerprint(followed?.states ?? []);
  if (events.length === 0 && heldFingerprint(holds) === heldFingerprint(reported) && !planMayBeStale) return [];
  const mainRepo = await loadMainLogRepo(run, snapshot);
  if (!mainRepo) return [];
  const { repos } = snapshot;
  ensureGroupRecords(store, repos, events);
  const shownHolds = planShownHolds(holds, mainRepo, repos);
  let built: Promise<Review> | undefined;
  const buildOnce = (): Promise<Review> => {
    built ??= report.buildReview(retryIn).then((it) => keepSkippedRepos(it, reportedReview.read(store), config));
    return built;
  };
  const urls: string[] = [];
  for (const logRepo of listLogRepos(mainRepo, repos)) {
    const belongs = (about: { repo: string; isPrivate: boolean }): boolean =>
      logFor(about, mainRepo, repos) === logRepo;
    const covered = repos.filter(({ name, isPrivate }) => belongs({ repo: name, isPrivate }));
    const url = await updateLog(run, logRepo, {
      ending,
      gate,
      repoUrl: logRepo.url,
      events: events.filter(({ event }) => belongs(event)),
      holds: shownHolds.filter(belongs),
      pulls: pullsFingerprint(states.filter(belongs)),
      planMayBeStale,
      isRetry,
      buildReview: async () => {
        const { questions, repos, failures } = await buildOnce();
        return {
          questions: questions.filter(belongs),
          repos: repos.filter(belongs),
          failures: failures.filter(belongs),
        };
      },
      unconfined: covered.filter((it) => it.config.sandbox.mode === "off").map(({ name }) => name),
      mention: renderMention(
        covered.map(({ id }) => approver.of(id).read(store)),
        logRepo.viewer,
      ),
    });
    if (url) urls.push(url);
    if (built) saveFirstGroups(store, covered, await built);
  }
  const review = await built;
  // An earlier failure stands until its retry is due, unless a plan was made meanwhile.
  const standing = review || isRetry ? null : failedAt;
  reportedHolds.write(store, holds);
  followedPulls.write(store, { states, failedAt: review?.failures.length ? run.now() : standing });
  if (review) reportedReview.write(store, review);
  return urls;
}
