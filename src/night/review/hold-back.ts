import type { Log } from "../../process/log.ts";
import { describeError } from "../../process/user-error.ts";
import { isPausedByLabel } from "../../store/steering.ts";
import type { Machine } from "../job/workshop.ts";
import type { Sources } from "../observe/observe.ts";
import { applyPause } from "../pause.ts";
import { holdOf, type Plan, type Reason, type Task } from "../plan/plan.ts";
import type { Snapshot } from "../plan/snapshot.ts";
import { readPausedLabel } from "./paused-label.ts";
import { planBases } from "./plan-bases.ts";
import { listResolutions, planConflictTurns } from "./plan-conflict-turns.ts";
import { Surveyor } from "./surveyor.ts";

export type Surroundings = Machine & { log: Log };

/** The holds that a snapshot alone cannot tell. With nothing queued and no pause, it asks neither git nor GitHub. */
export async function holdBack(plan: Plan, snapshot: Snapshot, sources: Sources, options: Surroundings): Promise<Plan> {
  const waiting = await readConflictTurns(plan.queue, sources, options);
  const held: Plan = {
    queue: plan.queue.filter((task) => !waiting.has(task)),
    holds: [...plan.holds, ...[...waiting].map(([task, reason]) => holdOf(task, reason))],
  };
  const asks = held.queue.length > 0 || isPausedByLabel(sources.store);
  return asks ? applyPause(held, await readPausedLabel(sources, snapshot)) : held;
}

async function readConflictTurns(queue: Task[], sources: Sources, options: Surroundings): Promise<Map<Task, Reason>> {
  const waiting = new Map<Task, Reason>();
  const places = new Set(queue.filter(({ kind }) => kind === "revise").map(({ place }) => place));
  for (const base of [...places].flatMap(planBases)) {
    if (base.pulls.length < 2 || listResolutions(queue, base).length === 0) continue;
    try {
      const { collisions } = await new Surveyor(base, sources, options).survey();
      for (const [task, reason] of planConflictTurns(queue, base, collisions.pairs)) waiting.set(task, reason);
    } catch (error) {
      // The job meets the same trouble with git, and holds the repo for it.
      options.log.debug(`No collisions for ${base.place.repo.name}: ${describeError(error)}`);
    }
  }
  return waiting;
}
