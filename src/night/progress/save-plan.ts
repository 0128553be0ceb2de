import type { Config } from "../../config/config.ts";
import type { Store } from "../../store/database.ts";
import type { HoldReason, Plan, Task } from "../plan/plan.ts";
import { withUnnamed } from "../plan/plan-unnamed.ts";
import type { Snapshot } from "../plan/snapshot.ts";
import { type Item, readProgress, saveProgress } from "./records.ts";

export function itemOf(task: Task): Item {
  const { place, number, title, url } = task;
  return { repo: place.repo.name, number, title, url, kind: task.kind === "resume" ? task.job.kind : task.kind };
}

/** A poll that reached no repo leaves the last good plan standing. */
export function savePlan(store: Store, config: Config, snapshot: Snapshot, plan: Plan): void {
  if (snapshot.repos.length === 0) return;
  const fresh = { queue: plan.queue.map(itemOf), holds: plan.holds };
  const { queue, holds } = withUnnamed(fresh, readProgress(store, "plan"), config);
  const heldFor = (reason: HoldReason): number => holds.filter((hold) => hold.reason === reason).length;
  const save = store.transaction(() => {
    saveProgress(store, "plan", { queue, holds });
    saveProgress(store, "poll", {
      at: snapshot.now,
      queued: queue.length,
      questions: heldFor("needs-decision"),
      attention: heldFor("needs-attention"),
      schedule: config.schedule,
      limits: config.usage,
      billing: config.agent.billing,
      model: config.agent.model,
      unconfined: config.repos.filter(({ sandbox }) => sandbox.mode === "off").map(({ name }) => name),
    });
  });
  save.immediate();
}
