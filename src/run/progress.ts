import type { SessionEvent } from "../agent/api/session.ts";
import { keepSkippedRepos } from "../config/config.ts";
import type { HoldReason } from "../model/hold.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { issueOf, kindOf, type Plan, type Task } from "../model/task.ts";
import type { RunContext } from "../observe/context.ts";
import { type Activity, lastPlan, lastPoll, type QueueItem, runningActivities } from "../store/progress.ts";
import type { Store } from "../store/records.ts";
import type { Secrets } from "../system/secrets.ts";
import { oneLine, truncate } from "../text/plain-text.ts";

/** What each running task is doing. An agent can take many steps a second, so they are stored only by `save`. */
export class Activities {
  readonly #running = new Map<Task, Activity>();
  readonly #store: Store;
  readonly #secrets: Secrets;

  constructor(store: Store, secrets: Secrets) {
    this.#store = store;
    this.#secrets = secrets;
  }

  begin(task: Task, now: number): void {
    const about = { repoId: task.repo.id, issue: issueOf(task) };
    this.#running.set(task, { ...itemOf(task), ...about, since: now, doing: null });
    this.save();
  }

  observe(task: Task, event: SessionEvent): void {
    const [activity, step] = [this.#running.get(task), describeStep(event)];
    if (activity && step) activity.doing = truncate(oneLine(this.#secrets.redact(step).slice(0, 1000)), 120);
  }

  end(task: Task): void {
    this.#running.delete(task);
    this.save();
  }

  save(): void {
    runningActivities.write(this.#store, this.#running.size > 0 ? [...this.#running.values()] : null);
  }
}

function describeStep(event: SessionEvent): string | null {
  if (event.kind === "tool-call") return [event.tool, event.description].filter(Boolean).join(": ");
  if (event.kind === "retry") return `Claude is not answering; retry ${event.attempt}`;
  return event.kind === "text" ? event.text.trim() : null;
}

function itemOf(task: Task): QueueItem {
  const { repo, number, title, url } = task;
  return { repo: repo.name, number, title, url, kind: kindOf(task) };
}

/** A poll that reached no repo leaves the last good plan standing. */
export function savePlan({ store, config }: RunContext, snapshot: Snapshot, plan: Plan): void {
  if (snapshot.repos.length === 0) return;
  const fresh = { queue: plan.queue.map(itemOf), holds: plan.holds };
  const { queue, holds } = keepSkippedRepos(fresh, lastPlan.read(store), config);
  const heldFor = (reason: HoldReason): number => holds.filter((hold) => hold.reason === reason).length;
  const save = store.transaction(() => {
    lastPlan.write(store, { queue, holds });
    lastPoll.write(store, {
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
