import { type Gate, peekGate } from "../usage/gate.ts";
import { inspectUsage } from "../usage/inspect.ts";
import type { Agent } from "./job/agent.ts";
import type { Sources } from "./observe/observe.ts";
import { applyPause, readPauseHold } from "./pause.ts";
import { type Plan, purposeOf } from "./plan/plan.ts";
import { planPolicy } from "./plan/plan-policy.ts";
import { planWork } from "./plan/plan-work.ts";
import { type Agents, checkMachine, confirmAgent } from "./preflight.ts";
import { previewHolds } from "./review/preview.ts";
import { gateQuestion, type RunOptions } from "./run-options.ts";
import { withSnapshot } from "./with-snapshot.ts";
import { gateHold } from "./work-queue.ts";

/** The plan that a run would start from. It takes no lock, starts no attempt and writes nothing to GitHub. */
export async function previewRun(options: RunOptions): Promise<Plan> {
  const { config, skipWaits } = options;
  const agents = await checkMachine(config, { ...options, usage: config.usage });
  return withSnapshot(options, async (snapshot, sources) => {
    const planned = planWork(snapshot, planPolicy(config.schedule, snapshot.now, skipWaits ? snapshot.now : null));
    const plan = await previewHolds(planned, snapshot, sources, options);
    return await applyGate(applyPause(plan, readPauseHold(sources)), sources, agents, options);
  });
}

async function applyGate(
  { queue, holds }: Plan,
  sources: Sources,
  agents: Agents,
  { env, signal }: RunOptions,
): Promise<Plan> {
  const gated: Plan = { queue: [], holds: [...holds] };
  const readings = new Map<Agent, Gate>();
  for (const task of queue) {
    const purpose = purposeOf(task);
    const agent = agents(task.place.config);
    let gate: Gate = purpose ? peekGate(gateQuestion(sources, agent.config, purpose)) : { kind: "open" };
    if (purpose && gate.kind === "open") {
      await confirmAgent(agent, env, signal);
      gate =
        readings.get(agent) ??
        (
          await inspectUsage({
            ...gateQuestion(sources, agent.config, purpose),
            store: null,
            read: agent.readUsage,
            signal,
          })
        ).gate;
      readings.set(agent, gate);
    }
    if (gate.kind === "closed") gated.holds.push(gateHold(task, gate));
    else gated.queue.push(task);
  }
  return gated;
}
