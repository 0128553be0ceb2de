import { formatTime } from "../config/wall-clock.ts";
import { readPause } from "../store/steering.ts";
import type { Sources } from "./observe/observe.ts";
import { holdOf, type Plan, type Reason } from "./plan/plan.ts";

/** Why nothing may start, if the owner has paused ralph. Every way of pausing is asked here. */
export function readPauseHold({ store, config, now }: Sources): Reason | null {
  const pause = readPause(store, now());
  if (!pause) return null;
  const until = pause.until === null ? "" : ` until ${formatTime(pause.until, config.schedule.timezone)}`;
  return { reason: "paused", detail: `ralph is paused${until}. To go on, run \`ralph resume\`.` };
}

export function applyPause(plan: Plan, pause: Reason | null): Plan {
  return pause ? { queue: [], holds: [...plan.holds, ...plan.queue.map((task) => holdOf(task, pause))] } : plan;
}
