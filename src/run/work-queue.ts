import { setTimeout as sleep } from "node:timers/promises";
import type { Hold } from "../model/hold.ts";
import { isChore, issueOf, type Plan, purposeOf, type Task } from "../model/task.ts";
import type { ClosedGate, Gate } from "../usage/plan-gate.ts";
import { applyGates } from "./build-plan.ts";

export interface QueueSteps {
  /** Observes and plans afresh. */
  replan(): Promise<Plan>;
  /** The gate as it is remembered, without reading usage. */
  peek(task: Task): Gate;
  gate(task: Task): Promise<Gate>;
  perform(task: Task): Promise<void>;
}

export interface QueueEnd {
  /** What the last plan held, and what the gate held of its queue. */
  holds: Hold[];
  gate: ClosedGate | null;
  /** Work was left for the code that replaces this. */
  isRestarting?: true;
}

interface QueueOptions {
  slots: number;
  pollMs: number;
  signal: AbortSignal;
  isRestarting?: (() => Promise<boolean>) | undefined;
}

/** Works until nothing can start, with up to `slots` tasks side by side. It plans again whenever a task ends. */
export async function workQueue(
  first: Plan,
  steps: QueueSteps,
  { slots, pollMs, signal, isRestarting }: QueueOptions,
): Promise<QueueEnd> {
  const running = new Map<Task, Promise<void>>();
  // Whatever goes wrong, no task is started twice in one run.
  const started = new Set<string>();
  const errors: unknown[] = [];
  let end: QueueEnd = { holds: [], gate: null };
  try {
    for (let round = 0; !signal.aborted && errors.length === 0; round++) {
      // A task that ends while the plan is made leaves that plan out of date.
      const before = [...running.keys()];
      const { queue, holds } = round === 0 ? first : await steps.replan();
      end = { holds: [...holds], gate: null };
      if (round > 0 && (await isRestarting?.())) {
        end.isRestarting = true;
        break;
      }
      for (const planned of queue) {
        if (running.size >= slots || signal.aborted) break;
        if (!hasRoom(planned, [...new Set([...before, ...running.keys()])])) continue;
        // A task that account trouble interrupted is back in the queue, and the gate is why it waits.
        const gate = started.has(identityOf(planned)) ? steps.peek(planned) : await steps.gate(planned);
        const gated = applyGates({ queue: [planned], holds: [] }, () => gate);
        const [task] = gated.queue;
        end.holds.push(...gated.holds);
        if (gate.kind === "closed") end.gate ??= gate;
        if (task && !started.has(identityOf(task)) && !signal.aborted) {
          started.add(identityOf(task));
          before.push(task);
          running.set(
            task,
            steps
              .perform(task)
              .catch((error: unknown) => void errors.push(error))
              .finally(() => running.delete(task)),
          );
        }
      }
      if (before.length === 0) break;
      if (before.length === running.size) await nextChange([...running.values()], running.size < slots ? pollMs : null);
    }
  } finally {
    await Promise.all(running.values());
  }
  if (errors.length > 0) throw errors[0];
  return end;
}

/** Parallel work in one repo collides, so a repo has one job at a time unless its config allows more. */
function hasRoom(task: Task, running: readonly Task[]): boolean {
  const neighbours = running.filter(({ repo }) => repo.id === task.repo.id);
  return (
    neighbours.length < task.repo.config.concurrency && !neighbours.some((other) => issueOf(other) === issueOf(task))
  );
}

/** Until a task ends or, with a slot free, until it is time to look for more work. */
async function nextChange(running: Promise<void>[], pollMs: number | null): Promise<void> {
  const timer = new AbortController();
  const poll = pollMs === null ? [] : [sleep(pollMs, undefined, timer).catch(() => {})];
  await Promise.race([...running, ...poll]);
  timer.abort();
}

function identityOf(task: Task): string {
  const subject = `${task.kind} ${task.repo.id} ${task.number}`;
  if (isChore(task)) return subject;
  switch (task.kind) {
    case "implement":
      return `${subject} ${task.trigger}`;
    case "revise":
      return `${subject} ${task.pull.head} ${task.feedback.conflict && JSON.stringify([task.pull.baseTip?.sha, task.feedback.conflict.follows, purposeOf(task)])} ${task.feedback.settles}`;
    case "resume":
      return `${subject} ${task.job.id} ${task.job.stage.kind} ${task.job.sessions.length} ${task.whyNoSession}`;
  }
}
