// For the commands that only look. They take no lock, start no session and write nothing to GitHub.

import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Agent } from "../agent/api/driver.ts";
import type { ProcessContext } from "../config/context.ts";
import { connect } from "../github/connections.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Plan, Task } from "../model/task.ts";
import { type RunContext, runContext } from "../observe/context.ts";
import { observe } from "../observe/observe.ts";
import { planPolicy } from "../plan/plan-window.ts";
import { planWork } from "../plan/plan-work.ts";
import { buildReview } from "../report/merge-order/build-review.ts";
import type { Review } from "../report/merge-order/review.ts";
import { openStoreOrCopy } from "../store/database.ts";
import { markdownToText } from "../text/parse.ts";
import type { Gate } from "../usage/plan-gate.ts";
import { usageReader } from "../usage/sources.ts";
import { inspectUsage } from "../usage/summary.ts";
import { applyGates, buildPlan, gateQuestion, rememberedGate } from "./build-plan.ts";
import { checkAgent, checkMachine, requireSomeRepo } from "./preflight.ts";

/** The plan that a run would start from, behind a fresh reading of usage. */
export async function previewRun(context: ProcessContext, skipWaits: boolean): Promise<Plan> {
  await checkMachine(context);
  return withSnapshot(context, async (run, snapshot) => {
    requireSomeRepo(snapshot);
    const plan = await buildPlan(
      run,
      snapshot,
      planPolicy(run.config.schedule, snapshot.now, skipWaits ? snapshot.now : null),
    );
    const gates = new Map<Task, Gate>();
    const byAgent = new Map<Agent, Gate>();
    for (const task of plan.queue) {
      const [question, agent] = [gateQuestion(run, task), run.agentFor(task.repo.config.agent)];
      let gate = rememberedGate(run, task);
      if (question && gate.kind === "open") {
        await checkAgent(agent, run.signal);
        const read = usageReader(agent, run.config.usage, run);
        gate = byAgent.get(agent) ?? (await inspectUsage({ ...question, store: null, read, signal: run.signal })).gate;
        byAgent.set(agent, gate);
      }
      gates.set(task, gate);
    }
    return applyGates(plan, (task) => gates.get(task) ?? { kind: "open" });
  });
}

/** The review plan as of now. It runs no `verify`. */
export function previewReview(context: ProcessContext): Promise<Review> {
  return withSnapshot(context, async (run, snapshot) => {
    requireSomeRepo(snapshot);
    const { holds } = planWork(snapshot, planPolicy(run.config.schedule, snapshot.now, null));
    const review = await buildReview(run, snapshot, holds, []);
    const unread = snapshot.troubles.map((trouble) => ({ ...trouble, error: markdownToText(trouble.detail) }));
    return { ...review, failures: [...review.failures, ...unread] };
  });
}

/** Reads GitHub. A run may be at work in the mirrors, so `use` gets scratch ones that borrow their objects. */
export async function withSnapshot<T>(
  context: ProcessContext,
  use: (run: RunContext, snapshot: Snapshot) => Promise<T>,
): Promise<T> {
  const { paths, now } = context;
  const connections = await connect(context);
  const store = openStoreOrCopy(paths, now());
  const mirrors = mkdtempSync(join(tmpdir(), "ralph-review-"));
  try {
    const run = runContext({ ...context, paths: { ...paths, mirrors } }, store, connections);
    for (const name of existsSync(paths.mirrors) ? readdirSync(paths.mirrors) : []) {
      const objects = join(name, "objects");
      if (!existsSync(join(paths.mirrors, objects))) continue;
      mkdirSync(join(mirrors, objects, "info"), { recursive: true });
      writeFileSync(join(mirrors, objects, "info/alternates"), `${join(paths.mirrors, objects)}\n`);
    }
    return await use(run, await observe(run));
  } finally {
    store.close();
    rmSync(mirrors, { recursive: true, force: true });
  }
}
