import { setMaxListeners } from "node:events";
import { GitHubError } from "../github/errors.ts";
import { explainStorageError, type Store } from "../store/database.ts";
import { readProgress, saveProgress } from "../store/progress.ts";
import { readStopCount } from "../store/steering.ts";
import { describeError } from "../system/user-error.ts";
import { Alerts } from "./alerts/alerts.ts";
import { NoRepoError, type RunOptions } from "./build-plan.ts";
import { Activities } from "./progress.ts";
import { renderCause } from "./render-run.ts";
import { emptyResult, type RunResult } from "./run-result.ts";

/** A run's line to the owner. */
export interface Supervision {
  /** Aborts at a shutdown, and at `ralph stop`. */
  signal: AbortSignal;
  alerts: Alerts;
  activities: Activities;
}

const WATCH_MS = 250;
/** For alerts that wait on the clock: the end of the quiet hours, or a retry. */
const SEND_MS = 30_000;

/** While `run` lasts, obeys `ralph stop`, keeps `ralph status` current and sends alerts. Then records how it ended. */
export async function supervise(
  store: Store,
  options: RunOptions,
  run: (supervision: Supervision) => Promise<RunResult>,
): Promise<RunResult> {
  const alerts = new Alerts(store, options);
  const activities = new Activities(store, options.secrets);
  // Clears what a run that was killed left behind.
  activities.save();
  alerts.noteConfig(readProgress(store, "daemon")?.configError ?? null);
  const { signal, end } = watch(store, options, activities);
  const sender = setInterval(() => void alerts.send(), SEND_MS);
  try {
    const result = await run({ signal, alerts, activities });
    const { failed, heldUntil } = result;
    saveProgress(store, "run", { at: options.now(), detail: renderCause(result), failed, heldUntil });
    if (result.ended !== "rate-limited") alerts.noteRecovery();
    return result;
  } catch (error) {
    if (signal.aborted) return stoppedBy(error, options);
    if (!explainStorageError(error, options.paths)) recordFailure(store, options, alerts, error);
    throw error;
  } finally {
    end();
    clearInterval(sender);
    await alerts.send();
  }
}

function watch(store: Store, options: RunOptions, activities: Activities): { signal: AbortSignal; end(): void } {
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const abort = (): void => stop.abort();
  const stopsBefore = readStopCount(store);
  const timer = setInterval(() => {
    try {
      if (!stop.signal.aborted && readStopCount(store) !== stopsBefore) {
        options.log.info("Stopping, as `ralph stop` asked: saving the work first");
        abort();
      }
      activities.save();
    } catch (error) {
      // If the store has failed for good, the job's next step says so.
      options.log.debug(`The store could not be watched: ${describeError(error)}`);
    }
  }, WATCH_MS);
  // Not AbortSignal.any: on Node 20 a daemon's signal would keep something of every run.
  options.signal.addEventListener("abort", abort);
  if (options.signal.aborted) abort();
  return {
    signal: stop.signal,
    end: () => {
      clearInterval(timer);
      options.signal.removeEventListener("abort", abort);
    },
  };
}

/** What a stop cuts short fails, and that is no fault. */
function stoppedBy(error: unknown, { log }: RunOptions): RunResult {
  log.debug(`While stopping: ${describeError(error)}`);
  return emptyResult("stopped", "ralph was stopped.");
}

function recordFailure(store: Store, { secrets, now }: RunOptions, alerts: Alerts, error: unknown): void {
  const detail = secrets.redact(describeError(error));
  saveProgress(store, "run", { at: now(), detail, failed: true, heldUntil: null });
  // A network that is not back yet mends itself, and a repo's lasting trouble has an alert of its own.
  if (!(error instanceof NoRepoError || error instanceof GitHubError)) alerts.noteFailure(detail);
}
