// The status bar runs this many times a minute: nothing here may import a library other than zod, read the config or use Intl.

import { existsSync } from "node:fs";
import type { LoginEnd } from "../agent/api/login-end.ts";
import type { Reading } from "../agent/api/usage.ts";
import type { Paths } from "../config/paths.ts";
import type { Stage } from "../model/job.ts";
import { openExistingStore } from "../store/database.ts";
import { isOldDaemonStuck, OLD_DAEMON_STUCK } from "../store/old-daemon.ts";
import type { Activity, DaemonState, LastPoll, LastRun } from "../store/progress.ts";
import { daemonState, lastPoll, lastRun, loginEnd, readOpenStage, runningActivities } from "../store/progress.ts";
import { readLatestReading } from "../store/readings.ts";
import type { Store } from "../store/records.ts";
import { type Pause, pausedByLabel, readPause } from "../store/steering.ts";
import { fullDisk, fullDiskMark, StorageError } from "../store/storage-error.ts";
import { isInFuture, isWaiting } from "../system/clock.ts";
import { readDiskSpace } from "../system/disk.ts";
import { tryLock } from "../system/sqlite.ts";
import { describeError } from "../system/user-error.ts";

export interface State {
  now: number;
  running: Running[];
  pause: (Pause & { byLabel?: true }) | null;
  poll: LastPoll | null;
  run: LastRun | null;
  /** Null unless one is alive. */
  daemon: DaemonState | null;
  reading: Reading | null;
  loginEnd: LoginEnd | null;
  /** What keeps ralph from working, and from storing that as a failed run. */
  obstacle: string | null;
}

export interface Running extends Activity {
  doing: string;
}

/** A daemon that is this late for its poll, with no job in hand, was killed. */
const OVERDUE_MS = 2 * 60_000;

const STAGES: Record<Stage["kind"], string> = {
  attempt: "Preparing the workspace",
  running: "Starting the agent",
  collect: "Saving the work",
  check: "Checking the work",
  verify: "Verifying",
  evidence: "Gathering evidence",
  push: "Pushing",
  announce: "Posting the result",
  ended: "Finishing",
};

/** Null if ralph has not run yet, or if the disk is too full to open the database. The state says which. */
export function openStoreForStatus(paths: Paths, now: number): Store | null {
  try {
    return openExistingStore(paths, now);
  } catch (error) {
    if (error instanceof StorageError && error.kind === "full" && isDiskFull(paths)) return null;
    throw error;
  }
}

function isDiskFull(paths: Paths): boolean {
  return existsSync(fullDiskMark(paths)) || readDiskSpace(paths.state).level === "full";
}

function readObstacle(store: Store | null, paths: Paths, now: number): string | null {
  if (isDiskFull(paths)) return describeError(fullDisk(paths));
  return store && isOldDaemonStuck(store, now) ? OLD_DAEMON_STUCK : null;
}

/** From the state folder alone. */
export function readState(store: Store | null, paths: Paths, now: number): State {
  const obstacle = readObstacle(store, paths, now);
  if (!store)
    return {
      now,
      obstacle,
      running: [],
      pause: null,
      poll: null,
      run: null,
      daemon: null,
      reading: null,
      loginEnd: null,
    };
  const running = listRunning(store, paths);
  const [daemon, run, reading] = [daemonState.read(store), lastRun.read(store), readLatestReading(store)];
  const isPolling = daemon && isWaiting(daemon.nextPollAt + OVERDUE_MS, daemon.intervalMs + OVERDUE_MS, now);
  const isHeld = run?.heldUntil && isWaiting(run.heldUntil, run.heldUntil - run.at, now);
  return {
    now,
    obstacle,
    running,
    pause: pausedByLabel.read(store) ? { until: null, byLabel: true } : readPause(store, now),
    poll: lastPoll.read(store),
    run: run && { ...run, heldUntil: isHeld ? run.heldUntil : null },
    daemon: running.length > 0 || isPolling ? daemon : null,
    reading: reading && !isInFuture(reading.at, now) ? reading : null,
    loginEnd: loginEnd.read(store),
  };
}

export function listRunning(store: Store, paths: Paths): Running[] {
  const activities = runningActivities.read(store);
  if (!activities || !isRunAlive(paths)) return [];
  return activities.map((activity) => {
    const stage = readOpenStage(store, activity.repoId, activity.issue) ?? "attempt";
    return { ...activity, doing: (stage === "running" && activity.doing) || STAGES[stage] };
  });
}

/** A run that was killed leaves its records behind, but not its lock. The only way to ask is to take the lock for a moment. */
function isRunAlive(paths: Paths): boolean {
  const lock = tryLock(paths.lock);
  lock?.release();
  return lock === null;
}
