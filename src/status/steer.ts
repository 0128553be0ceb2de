import { setTimeout as sleep } from "node:timers/promises";
import type { Paths } from "../config/paths.ts";
import type { Store } from "../store/records.ts";
import { pausedByLabel, readPause, requestStop, storedPause } from "../store/steering.ts";
import { UserError } from "../system/user-error.ts";
import { renderName } from "../text/plain-text.ts";
import { listRunning } from "./read-state.ts";
import { renderSpan, UNTIL_UNLABELLED } from "./render-state.ts";

// Each of these returns what to tell the owner.

const STOP_WITHIN_MS = 60_000;
const LOOK_MS = 100;

/** `forMs` is null for a pause that lasts until `resume`. */
export function pause(store: Store, paths: Paths, now: number, forMs: number | null): string {
  storedPause.write(store, forMs === null ? { until: null } : { until: now + forMs, lengthMs: forMs });
  return [
    forMs === null ? "Paused. Nothing starts until you run: ralph resume" : `Paused for ${renderSpan(forMs)}.`,
    ...listRunning(store, paths).map((job) => `${renderName(job)} will finish. To interrupt it, run: ralph stop`),
  ].join("\n");
}

export function resume(store: Store, _paths: Paths, now: number): string {
  const wasPaused = readPause(store, now) !== null;
  storedPause.write(store, null);
  if (pausedByLabel.read(store)) return `ralph stays paused ${UNTIL_UNLABELLED}`;
  return wasPaused ? "Resumed. Work goes on at the next poll." : "ralph was not paused.";
}

export function toggle(store: Store, paths: Paths, now: number): string {
  const isPaused = readPause(store, now) !== null || pausedByLabel.read(store);
  return isPaused ? resume(store, paths, now) : pause(store, paths, now, null);
}

/** Returns once the running jobs have let go, so that the machine can be switched off. */
export async function stop(store: Store, paths: Paths): Promise<string> {
  const interrupted = listRunning(store, paths);
  requestStop(store);
  for (let waited = 0; listRunning(store, paths).length > 0; waited += LOOK_MS) {
    if (waited >= STOP_WITHIN_MS) {
      throw new UserError("ralph is paused, but its job has not stopped yet.", {
        hint: "It will once it has saved its work. To see how far it is, run: ralph status",
        exitCode: 1,
      });
    }
    await sleep(LOOK_MS);
  }
  return [
    ...interrupted.map((job) => `Stopped ${renderName(job)}. Its work is kept.`),
    "Paused. Nothing starts until you run: ralph resume",
  ].join("\n");
}
