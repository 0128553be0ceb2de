import * as z from "zod";
import type { ProcessContext } from "../config/context.ts";
import { type Connections, connect } from "../github/connections.ts";
import { hasStatus, RateLimitError } from "../github/errors.ts";
import { refusedToken } from "../github/token.ts";
import type { NightEvent } from "../model/event.ts";
import { type RunContext, runContext } from "../observe/context.ts";
import { observe } from "../observe/observe.ts";
import { noteDroppedIssues } from "../report/digest/dropped-issues.ts";
import { postDigests, type RunReport } from "../report/digest/post-digest.ts";
import { loadMainLogRepo } from "../report/log/log-issue.ts";
import { buildReview } from "../report/merge-order/build-review.ts";
import type { Review } from "../report/merge-order/review.ts";
import { ensureStateFolder, migrateStore, needsMigration, openStore } from "../store/database.ts";
import { listUnreportedEvents } from "../store/events.ts";
import { forgetOldDaemon, noteOldDaemon } from "../store/old-daemon.ts";
import { type Store, StoredRecord } from "../store/records.ts";
import { forgetVoidPause, pausedByLabel } from "../store/steering.ts";
import { isWaiting } from "../system/clock.ts";
import { tryLock } from "../system/sqlite.ts";
import { describeError } from "../system/user-error.ts";
import { safeInline } from "../text/escape.ts";
import { forgetWaits } from "../usage/gate.ts";
import type { Alerts } from "./alerts/alerts.ts";
import { rememberedGate } from "./build-plan.ts";
import { freeSpace } from "./disk/free-space.ts";
import { ensureLabelsExist } from "./labels.ts";
import { publishLessons } from "./lessons.ts";
import { readPauseReason } from "./pause.ts";
import { checkMachine, requireSomeRepo } from "./preflight.ts";
import { emptyResult, type RunEnding, type RunResult } from "./render-run.ts";
import { Scheduler, type Waits } from "./scheduler.ts";
import { type Progress, supervise } from "./supervise.ts";
import { tidyUp } from "./upkeep.ts";
import { watchingStorage } from "./watch-storage.ts";
import { type QueueEnd, workQueue } from "./work-queue.ts";

/** `ralph status` may hold the lock for an instant, to see whether a run is alive. */
const LOCK_WAIT_MS = 200;
/** Pressing on under a rate limit risks a ban, so its end is remembered across runs. */
const rateLimitedUntil = new StoredRecord("github-limited-until", "state", z.number());
/** How long that wait was. Earlier versions did not store it, and GitHub's limits are by the hour. */
const rateLimitedFor = new StoredRecord("github-limited-for", "cache", z.number());
const HOUR_MS = 3_600_000;

interface RunOptions extends Waits {
  /** The daemon keeps its connections from run to run, and checks the machine only once there is work. */
  keptConnections?(): Promise<Connections>;
  /** Asked between jobs. Once it is true, the running jobs finish and no other starts. */
  isRestarting?(): Promise<boolean>;
}

/** One run: jobs until none is left or a gate closes, then the digest. */
export function performRun(context: ProcessContext, options: RunOptions): Promise<RunResult> {
  return watchingStorage(context, () => runUnderLock(context, options));
}

async function runUnderLock(context: ProcessContext, options: RunOptions): Promise<RunResult> {
  const { paths, now } = context;
  ensureStateFolder(paths);
  const lock = tryLock(paths.lock, LOCK_WAIT_MS);
  if (!lock) return emptyResult("locked", "another run is at work.");
  try {
    await freeSpace(context);
    const store = openStore(paths, now());
    try {
      if (needsMigration(store)) migrate(store, context);
      if (options.keptConnections) forgetOldDaemon(store);
      return await supervise(store, context, (progress, signal) =>
        withinRateLimit(store, now, () => workAndReport({ ...context, signal }, store, options, progress)),
      );
    } finally {
      store.close();
    }
  } finally {
    lock.release();
  }
}

function migrate(store: Store, { paths, env, now }: ProcessContext): void {
  const both = store.transaction(() => {
    migrateStore(store, paths, now());
    noteOldDaemon(store, env, now());
  });
  both.immediate();
}

async function workAndReport(
  context: ProcessContext,
  store: Store,
  options: RunOptions,
  progress: Progress,
): Promise<RunResult> {
  const { config, signal } = context;
  if (!options.keptConnections) await checkMachine(context);
  const run = runContext(context, store, await (options.keptConnections?.() ?? connectForRun(context)));
  forgetVoidPause(store, context.now());
  if (options.skipWaits) forgetWaits(store);
  const snapshot = await observe(run);
  progress.alerts.noteRepos(snapshot);
  requireSomeRepo(snapshot);
  const scheduler = new Scheduler(run, snapshot, options, progress);
  const plan = await scheduler.plan();
  if (options.keptConnections && plan.queue.some((task) => rememberedGate(run, task).kind === "open"))
    await checkMachine(context);
  await scheduler.checkAgents(plan);
  // A mistyped digest.repo is found before anything is written.
  if (config.digest.repo && plan.queue.length > 0) await loadMainLogRepo(run, snapshot);
  await ensureLabelsExist(run, snapshot.repos);
  await tidyUp(run, snapshot.repos);
  const end = await workQueue(plan, scheduler, {
    slots: config.concurrency,
    pollMs: config.schedule.poll,
    signal,
    isRestarting: options.isRestarting,
  });
  if (!readPauseReason(run) && !pausedByLabel.read(store)) await publishLessons(run, scheduler.snapshot.repos);
  const ending = endingOf(end, signal.aborted);
  const gate = end.gate && ending.ended === "gate" ? safeInline(end.gate.detail) : null;
  const { events, digests } = await reportRun(
    run,
    { holds: end.holds, ending: ending.detail, gate },
    scheduler,
    progress.alerts,
  );
  await scheduler.showBoard(end.holds);
  const failed =
    end.holds.some(({ reason }) => reason === "disk-full") ||
    scheduler.failed ||
    digests === null ||
    scheduler.snapshot.troubles.length > 0 ||
    end.gate?.failure === true;
  return { ...ending, failed, events, holds: end.holds, digests: digests ?? [] };
}

/** Connects to GitHub. Requests go on after a stop, until the shutdown deadline, so that the run can still report. */
export function connectForRun(context: ProcessContext): Promise<Connections> {
  return connect({ ...context, signal: context.deadline });
}

function endingOf({ gate, holds, isRestarting }: QueueEnd, wasStopped: boolean): RunEnding {
  if (wasStopped) return { ended: "stopped", detail: "ralph was stopped.", heldUntil: null };
  if (isRestarting) return { ended: "idle", detail: "ralph was upgraded, and restarts.", heldUntil: null };
  if (gate)
    return { ended: "gate", detail: `the usage gate is closed. ${safeInline(gate.detail)}`, heldUntil: gate.until };
  const pause = holds.find(({ reason }) => reason === "paused");
  if (pause) return { ended: "paused", detail: pause.detail, heldUntil: null };
  return {
    ended: "idle",
    detail: holds.length > 0 ? "nothing else can start." : "nothing left to do.",
    heldUntil: null,
  };
}

/** Posts the digests. `digests` is null if that failed. */
async function reportRun(
  run: RunContext,
  report: Omit<RunReport, "snapshot" | "buildReview">,
  scheduler: Scheduler,
  alerts: Alerts,
): Promise<{ events: NightEvent[]; digests: string[] | null }> {
  const { snapshot } = scheduler;
  alerts.noteCi(snapshot, run.config.skippedRepos.length === 0);
  await noteDroppedIssues(run, snapshot);
  const events = listUnreportedEvents(run.store, "digested").map(({ event }) => event);
  const verifyIn = events.filter(({ kind }) => kind === "opened" || kind === "revised").map(({ repo }) => repo);
  const review = async (retryIn: readonly string[]): Promise<Review> => {
    // Verifying together can take long, and no job is running meanwhile.
    await scheduler.showBoard(report.holds);
    return buildReview(run, snapshot, report.holds, [...verifyIn, ...retryIn]);
  };
  try {
    const digests = await postDigests(run, { ...report, snapshot, buildReview: review });
    alerts.noteDigest(events, digests);
    return { events, digests };
  } catch (error) {
    if (error instanceof RateLimitError) throw error;
    run.log.error(`The digest could not be posted, and is kept for the next run. ${describeError(error)}`);
    alerts.noteDigestFailure(describeError(error));
    return { events, digests: null };
  }
}

async function withinRateLimit(store: Store, now: () => number, run: () => Promise<RunResult>): Promise<RunResult> {
  const limited = (until: number): RunResult => emptyResult("rate-limited", new RateLimitError(until).message, until);
  const stored = rateLimitedUntil.read(store) ?? 0;
  if (isWaiting(stored, rateLimitedFor.read(store) ?? HOUR_MS, now())) return limited(stored);
  rateLimitedUntil.write(store, null);
  try {
    return await run();
  } catch (error) {
    if (hasStatus(error, 401)) throw refusedToken({ source: "the config or the environment" });
    if (!(error instanceof RateLimitError)) throw error;
    // GitHub names the end by its own clock, so a wait of days means that this one is behind.
    const until = error.until - now() > 24 * HOUR_MS ? now() + HOUR_MS : error.until;
    rateLimitedFor.write(store, until - now());
    rateLimitedUntil.write(store, until);
    return limited(until);
  }
}
