import type { Reason } from "../model/hold.ts";
import { isInSecondLook } from "../model/job.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { holdOf, type Plan, purposeOf, type Task } from "../model/task.ts";
import type { RunContext } from "../observe/context.ts";
import { nightOf, type PlanPolicy } from "../plan/plan-window.ts";
import { planWork } from "../plan/plan-work.ts";
import { pausedByLabel } from "../store/steering.ts";
import { safeInline } from "../text/escape.ts";
import { type GateQuestion, peekGate } from "../usage/gate.ts";
import type { Gate } from "../usage/plan-gate.ts";
import { readDiskReason } from "./disk/free-space.ts";
import { withMergeChecks } from "./merge-checks.ts";
import { readPauseReason, syncPausedLabel } from "./pause.ts";

/**
 * The one plan behind a run, `--dry-run` and `why`: the planner's, with the holds that a snapshot alone cannot tell.
 * With nothing queued and no pause, it asks neither git nor GitHub. `unpaused` is the plan without `ralph pause`.
 */
export async function buildPlan(
  run: RunContext,
  snapshot: Snapshot,
  policy: PlanPolicy,
): Promise<Plan & { unpaused: Plan }> {
  const held = await withMergeChecks(run, planWork(snapshot, policy));
  const byLabel = held.queue.length > 0 || pausedByLabel.read(run.store) ? await syncPausedLabel(run, snapshot) : null;
  const unpaused = holdTasks(
    holdTasks(held, () => byLabel, "ralph was paused."),
    readDiskReason(run.paths),
  );
  const pause = readPauseReason(run);
  return { ...holdTasks(unpaused, () => pause), unpaused };
}

/**
 * Moves each task that `reasonFor` gives a reason for from the queue to the holds. Given `whyNoSession`, a job that waits
 * for its second look or its fix stays in the queue instead, and goes on without that session.
 */
function holdTasks(
  { queue, holds }: Plan,
  reasonFor: (task: Task) => Reason | null | undefined,
  whyNoSession?: string,
): Plan {
  const plan: Plan = { queue: [], holds: [...holds] };
  for (const task of queue) {
    const reason = reasonFor(task);
    if (!reason) plan.queue.push(task);
    else if (whyNoSession && task.kind === "resume" && purposeOf(task) && isInSecondLook(task.job))
      plan.queue.push({ ...task, whyNoSession });
    else plan.holds.push(holdOf(task, reason));
  }
  return plan;
}

/** Null for a task that starts no session, and so passes any gate. */
export function gateQuestion({ store, config, now }: RunContext, task: Task): GateQuestion | null {
  const [purpose, night] = [purposeOf(task), nightOf(now(), config.schedule)];
  const { billing } = task.repo.config.agent;
  return purpose && { store, limits: config.usage, billing, model: task.settings.model, night, purpose, now };
}

/** The gate for a task as the store remembers it, without reading usage. */
export function rememberedGate(run: RunContext, task: Task): Gate {
  const question = gateQuestion(run, task);
  return question ? peekGate(question) : { kind: "open" };
}

export function applyGates(plan: Plan, gateFor: (task: Task) => Gate): Plan {
  const reasonFor = (task: Task): Reason | null => {
    const gate = gateFor(task);
    return gate.kind === "closed" ? { reason: "gate", detail: safeInline(gate.detail) } : null;
  };
  return holdTasks(plan, reasonFor, "The usage gate was closed.");
}
