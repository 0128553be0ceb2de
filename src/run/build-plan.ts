import type { AgentConfig } from "../config/config.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { holdOf, type Plan, type Reason, type Task } from "../model/task.ts";
import type { Sources } from "../observe/observe.ts";
import { listResolutions, planConflictTurns } from "../plan/plan-conflict-turns.ts";
import { nightOf } from "../plan/plan-window.ts";
import { Surveyor } from "../report/merge-order/merge-analysis.ts";
import { planBases } from "../report/merge-order/plan-open-pulls.ts";
import { isPausedByLabel } from "../store/steering.ts";
import type { Log } from "../system/log.ts";
import { describeError, UserError } from "../system/user-error.ts";
import { markdownToText } from "../text/parse.ts";
import type { GateQuestion } from "../usage/gate.ts";
import type { Purpose } from "../usage/plan-gate.ts";
import type { Machine } from "../workspace/repo-runtime.ts";
import { applyPause, readPausedLabel } from "./pause.ts";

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

/** `signal` interrupts the agent. Requests to GitHub go on until `deadline`, so that a stopped run can still report. */
export interface RunOptions extends Machine {
  log: Log;
  now: () => number;
  deadline: AbortSignal;
  /** --now */
  skipWaits: boolean;
  /** How long after the owner's last comment on a pull request to wait for more. */
  burstMs?: number;
}

export function gateQuestion({ store, config, now }: Sources, agent: AgentConfig, purpose: Purpose): GateQuestion {
  const { billing, model } = agent;
  return { store, limits: config.usage, billing, model, night: nightOf(now(), config.schedule), purpose, now };
}

/** With no repo to work on there is also none to report in, so it is the command that fails. */
export class NoRepoError extends UserError {}

export function requireSomeRepo({ repos, troubles }: Snapshot): void {
  const [first] = troubles;
  if (repos.length > 0 || !first) return;
  const isPassing = troubles.some(({ reason }) => reason === "repo-unreadable");
  throw new NoRepoError(
    troubles
      .map(({ repo, detail }) => `${repo}: ${markdownToText(detail)}`)
      .slice(0, 10)
      .join("\n"),
    {
      hint: isPassing ? "Check the network and github.api_url, then try again." : "Nothing was changed on GitHub.",
      exitCode: isPassing ? 1 : 2,
    },
  );
}
