import { setMaxListeners } from "node:events";
import type { ProcessContext } from "../config/context.ts";
import { GitHubError } from "../github/errors.ts";
import { isOldDaemonStuck, OLD_DAEMON_STUCK } from "../store/old-daemon.ts";
import { daemonState, lastRun } from "../store/progress.ts";
import type { Store } from "../store/records.ts";
import { stopRequests } from "../store/steering.ts";
import { explainStorageError } from "../store/storage-error.ts";
import { describeError } from "../system/user-error.ts";
import { Alerts } from "./alerts/alerts.ts";
import { noteLoginEnd } from "./note-login-end.ts";
import { NoRepoError } from "./preflight.ts";
import { Activities } from "./progress.ts";
import { emptyResult, type RunResult, renderCause } from "./render-run.ts";

/** How a run reports its progress: as alerts, and to `ralph status`. */
export interface Progress {
  alerts: Alerts;
  activities: Activities;
}

const WATCH_MS = 250;
/** For alerts that wait on the clock: the end of the quiet hours, or a retry. */
const SEND_MS = 30_000;

/** While `run` lasts, obeys `ralph stop`, keeps `ralph status` current and sends alerts. Then records how it ended.
 * The signal that `run` gets aborts at a shutdown, and at `ralph stop`. */
export async function supervise(
  store: Store,
  context: ProcessContext,
  run: (progress: Progress, signal: AbortSignal) => Promise<RunResult>,
): Promise<RunResult> {
  const alerts = new Alerts(store, context);
  const activities = new Activities(store, context.secrets);
  // Clears what a run that was killed left behind.
  activities.save();
  alerts.noteConfig(daemonState.read(store)?.configError ?? null);
  const isStuck = isOldDaemonStuck(store, context.now());
  if (isStuck) context.log.warn(OLD_DAEMON_STUCK);
  alerts.noteOldDaemon(isStuck);
  noteLoginEnd(store, context, alerts);
  const { signal, end } = watchForStop(store, context, activities);
  const sender = setInterval(() => void alerts.send(), SEND_MS);
  try {
    const result = await run({ alerts, activities }, signal);
    const { failed, heldUntil } = result;
    lastRun.write(store, { at: context.now(), detail: renderCause(result), failed, heldUntil });
    if (result.ended === "rate-limited") alerts.noteOutage(result.detail);
    else alerts.noteRecovery();
    return result;
  } catch (error) {
    if (signal.aborted) return stoppedBy(error, context);
    if (!explainStorageError(error, context.paths)) recordFailure(store, context, alerts, error);
    throw error;
  } finally {
    end();
    clearInterval(sender);
    await alerts.send();
  }
}

/** Also saves the activities, on the same timer. */
function watchForStop(
  store: Store,
  context: ProcessContext,
  activities: Activities,
): { signal: AbortSignal; end(): void } {
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const abort = (): void => stop.abort();
  const stopsBefore = stopRequests.read(store);
  const timer = setInterval(() => {
    try {
      if (!stop.signal.aborted && stopRequests.read(store) !== stopsBefore) {
        context.log.info("Stopping, as `ralph stop` asked: saving the work first");
        abort();
      }
      activities.save();
    } catch (error) {
      // If the store has failed for good, the job's next step says so.
      context.log.debug(`The store could not be watched: ${describeError(error)}`);
    }
  }, WATCH_MS);
  // Not AbortSignal.any: on Node 20 a daemon's signal would keep something of every run.
  context.signal.addEventListener("abort", abort);
  if (context.signal.aborted) abort();
  return {
    signal: stop.signal,
    end: () => {
      clearInterval(timer);
      context.signal.removeEventListener("abort", abort);
    },
  };
}

/** What a stop cuts short fails. That does not fail the run, but the log has it, in case the stop was not the cause. */
function stoppedBy(error: unknown, { log }: ProcessContext): RunResult {
  log.warn(`While stopping: ${describeError(error)}`);
  return emptyResult("stopped", "ralph was stopped.");
}

function recordFailure(store: Store, { secrets, now }: ProcessContext, alerts: Alerts, error: unknown): void {
  const detail = secrets.redact(describeError(error));
  lastRun.write(store, { at: now(), detail, failed: true, heldUntil: null });
  if (error instanceof GitHubError) alerts.noteOutage(detail);
  // `noteRepos` has seen to that one.
  else if (!(error instanceof NoRepoError)) alerts.noteFailure(detail);
}
