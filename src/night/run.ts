import { RateLimitError } from "../github/errors.ts";
import type { Review } from "../morning/review/review.ts";
import { tryLock } from "../process/lock.ts";
import { describeError } from "../process/user-error.ts";
import { ensureStateFolder, openStore, type Store } from "../store/database.ts";
import { listUntoldEvents } from "../store/events.ts";
import { forgetReadingTrouble } from "../usage/gate.ts";
import type { Alerts } from "./alerts/alerts.ts";
import { noteDroppedIssues } from "./digest/dropped-issues.ts";
import type { NightEvent } from "./digest/event.ts";
import { findHome, postDigests, type RunReport, readToldHolds } from "./digest/post-digest.ts";
import { type Equipment, equipRun } from "./equipment.ts";
import { observe, type Sources } from "./observe/observe.ts";
import { nightOf } from "./plan/plan-window.ts";
import { readReview } from "./review/read-review.ts";
import { type RunOptions, requireSomeRepo } from "./run-options.ts";
import { emptyResult, endingOf, type RunResult } from "./run-result.ts";
import { Shift } from "./shift.ts";
import { type Supervision, supervise } from "./supervise.ts";
import { ensureLabelsExist, tidyUp } from "./upkeep.ts";
import { withinRateLimit } from "./within-rate-limit.ts";
import { workQueue } from "./work-queue.ts";

/** `ralph status` may hold the lock for an instant, to see whether a run is alive. */
const LOCK_WAIT_MS = 200;

/** One run: jobs until none is left or a gate closes, then the digest. */
export async function runNight(options: RunOptions, equipment: Equipment = equipRun(options)): Promise<RunResult> {
  const { paths, now } = options;
  ensureStateFolder(paths);
  const lock = tryLock(paths.lock, LOCK_WAIT_MS);
  if (!lock) return emptyResult("locked", "another run is at work.");
  try {
    const store = openStore(paths, now());
    return await supervise(store, options, (supervision) =>
      withinRateLimit(store, now(), () =>
        workAndReport(store, equipment, { ...options, signal: supervision.signal }, supervision),
      ),
    ).finally(() => store.close());
  } finally {
    lock.release();
  }
}

async function workAndReport(
  store: Store,
  equipment: Equipment,
  options: RunOptions,
  supervision: Supervision,
): Promise<RunResult> {
  const { config, log, now, signal } = options;
  const { alerts } = supervision;
  const sources: Sources = { config, connections: await equipment.connections(), store, now };

  if (options.skipWaits) forgetReadingTrouble(store);
  const snapshot = await observe(sources);
  alerts.noteRepos(snapshot);
  requireSomeRepo(snapshot);
  const shift = new Shift(snapshot, sources, equipment.agents, options, supervision);
  const plan = await shift.plan();
  await shift.confirmAgents(plan);
  // A mistyped digest.repo is found before anything is written.
  if (config.digest.repo && plan.queue.length > 0) await findHome(sources, snapshot);

  await ensureLabelsExist(sources, snapshot.repos);
  await tidyUp(sources, options, snapshot.repos, log);

  const end = await workQueue(plan, shift, { slots: config.concurrency, pollMs: config.schedule.poll, signal });

  const { holds } = end;
  const ending = endingOf(end, signal.aborted);
  const report = { snapshot: shift.snapshot, holds, night: nightOf(now(), config.schedule), ending: ending.detail };
  const showBoard = (): Promise<void> => shift.showBoard(holds);
  const { events, digests } = await tellOwner(sources, report, options, alerts, showBoard);
  await showBoard();
  const failed = shift.failed || digests === null || shift.snapshot.troubles.length > 0 || end.gate?.failure === true;
  return { ...ending, failed, events, holds, digests: digests ?? [] };
}

/** `digests` is null if they could not be posted. */
async function tellOwner(
  sources: Sources,
  report: Omit<RunReport, "readReview">,
  options: RunOptions,
  alerts: Alerts,
  showBoard: () => Promise<void>,
): Promise<{ events: NightEvent[]; digests: string[] | null }> {
  await noteDroppedIssues(sources, report.snapshot, readToldHolds(sources.store));
  const events = listUntoldEvents<NightEvent>(sources.store, "digested").map(({ event }) => event);
  const verifyIn = events.filter(({ kind }) => kind === "opened" || kind === "revised").map(({ repo }) => repo);
  const review = async (): Promise<Review> => {
    // Verifying together can take long, and no job is running meanwhile.
    await showBoard();
    return readReview(sources, options, { ...report, verifyIn });
  };
  try {
    const digests = await postDigests(sources, { ...report, readReview: review }, options.secrets);
    alerts.noteDigest(events, digests);
    return { events, digests };
  } catch (error) {
    if (error instanceof RateLimitError) throw error;
    options.log.error(`The digest could not be posted, and is kept for the next run. ${describeError(error)}`);
    return { events, digests: null };
  }
}
