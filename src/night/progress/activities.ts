import type { SessionEvent } from "../../claude/parse-events.ts";
import { oneLine, truncate } from "../../markdown/plain-text.ts";
import type { Secrets } from "../../process/secrets.ts";
import type { Store } from "../../store/database.ts";
import { issueOf, type Task } from "../plan/plan.ts";
import { type Activity, saveProgress } from "./records.ts";
import { itemOf } from "./save-plan.ts";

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
    const about = { repoId: task.place.repo.id, issue: issueOf(task) };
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
    saveProgress(this.#store, "activities", this.#running.size > 0 ? [...this.#running.values()] : null);
  }
}

function describeStep(event: SessionEvent): string | null {
  if (event.kind === "tool-call") return [event.tool, event.description].filter(Boolean).join(": ");
  if (event.kind === "retry") return `Claude is not answering; retry ${event.attempt}`;
  return event.kind === "text" ? event.text.trim() : null;
}
