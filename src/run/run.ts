import { type Connections, connect } from "../github/connections.ts";
import { hasStatus, RateLimitError } from "../github/errors.ts";
import type { NightEvent } from "../model/event.ts";
import { refusedToken } from "../observe/list-repos.ts";
import { observe, type Sources } from "../observe/observe.ts";
import { nightOf } from "../plan/plan-window.ts";
import { noteDroppedIssues } from "../report/digest/dropped-issues.ts";
import { findHome, postDigests, type RunReport, readToldHolds } from "../report/digest/post-digest.ts";
import { readReview } from "../report/merge-order/build-review.ts";
import type { Review } from "../report/merge-order/review.ts";
import type { Store } from "../store/database.ts";
import { ensureStateFolder, openStore } from "../store/database.ts";
import { listUntoldEvents } from "../store/events.ts";
import { readRecord, writeRecord } from "../store/records.ts";
import { tryLock } from "../system/lock.ts";
import { describeError } from "../system/user-error.ts";
import { forgetReadingTrouble } from "../usage/gate.ts";
import type { Alerts } from "./alerts/alerts.ts";
import type { RunOptions } from "./build-plan.ts";
import { requireSomeRepo } from "./build-plan.ts";
import { type Agents, checkMachine } from "./preflight.ts";
import { emptyResult, endingOf, type RunResult } from "./run-result.ts";
import { Shift } from "./scheduler.ts";
import { type Supervision, supervise } from "./supervise.ts";
import { ensureLabelsExist, tidyUp } from "./upkeep.ts";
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

const LIMITED_UNTIL = "github-limited-until";

/** Pressing on under a rate limit risks a ban, so its end is remembered across runs. */
export async function withinRateLimit(store: Store, now: number, run: () => Promise<RunResult>): Promise<RunResult> {
  try {
    const until = readRecord<number>(store, LIMITED_UNTIL) ?? 0;
    if (now < until) throw new RateLimitError(until);
    return await run();
  } catch (error) {
    if (hasStatus(error, 401)) throw refusedToken({ source: "the config or the environment" });
    if (!(error instanceof RateLimitError)) throw error;
    writeRecord(store, LIMITED_UNTIL, error.until);
    return emptyResult("rate-limited", error.message, error.until);
  }
}

/** What costs a run something to get. Each is fetched when first asked for, and then kept. */
export interface Equipment {
  agents(): Promise<Agents>;
  connections(): Promise<Connections>;
}

/** For a single run, which checks the machine before it sends anything to GitHub. */
export function equipRun(options: RunOptions): Equipment {
  const agents = agentsOnDemand(options);
  return { agents, connections: once(() => agents().then(() => connectRun(options))) };
}

export function agentsOnDemand(options: RunOptions): Equipment["agents"] {
  return once(() => checkMachine(options.config, { ...options, usage: options.config.usage }));
}

export function connectRun(options: RunOptions): Promise<Connections> {
  return connect({ ...options, signal: options.deadline });
}

function once<T>(fetch: () => Promise<T>): () => Promise<T> {
  let kept: Promise<T> | undefined;
  return () => {
    kept ??= fetch();
    return kept;
  };
}
