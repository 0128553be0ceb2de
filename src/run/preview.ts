import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Agent } from "../agent/agent.ts";
import { connect } from "../github/connections.ts";
import type { RepoSnapshot, Snapshot } from "../model/snapshot.ts";
import type { Plan } from "../model/task.ts";
import { purposeOf } from "../model/task.ts";
import type { Sources } from "../observe/observe.ts";
import { observe } from "../observe/observe.ts";
import { planPolicy } from "../plan/plan-window.ts";
import { planWork } from "../plan/plan-work.ts";
import { readReview } from "../report/merge-order/build-review.ts";
import type { Review } from "../report/merge-order/review.ts";
import { openStore } from "../store/database.ts";
import { markdownToText } from "../text/parse.ts";
import { peekGate } from "../usage/gate.ts";
import { inspectUsage } from "../usage/inspect.ts";
import type { Gate } from "../usage/plan-gate.ts";
import { folderName } from "../workspace/repo-runtime.ts";
import type { RunOptions } from "./build-plan.ts";
import { gateQuestion, holdBack, requireSomeRepo, type Surroundings } from "./build-plan.ts";
import { applyPause, readPauseHold } from "./pause.ts";
import { type Agents, checkMachine, confirmAgent } from "./preflight.ts";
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

/** Reads GitHub for a command that only looks: it takes no lock, and the store is open while `use` runs. */
export async function withSnapshot<T>(
  options: RunOptions,
  use: (snapshot: Snapshot, sources: Sources) => Promise<T>,
): Promise<T> {
  const { config, paths, now } = options;
  const connections = await connect(options);
  const store = openStore(paths, now());
  try {
    const sources = { config, connections, store, now };
    const snapshot = await observe(sources);
    requireSomeRepo(snapshot);
    return await use(snapshot, sources);
  } finally {
    store.close();
  }
}

/** The plan as of now. It takes no lock, runs no `verify`, and writes nothing to GitHub. */
export function previewReview(options: RunOptions): Promise<Review> {
  return withSnapshot(options, async (snapshot, sources) => {
    const { holds } = planWork(snapshot, planPolicy(options.config.schedule, snapshot.now, null));
    const review = await withBorrowedMirrors(options, snapshot.repos, (borrowing) =>
      readReview(sources, borrowing, { snapshot, holds, verifyIn: [] }),
    );
    const unread = snapshot.troubles.map((trouble) => ({ ...trouble, error: markdownToText(trouble.detail) }));
    return { ...review, failures: [...review.failures, ...unread] };
  });
}

/** `holdBack` for a command that does not hold the lock. */
export function previewHolds(plan: Plan, snapshot: Snapshot, sources: Sources, options: Surroundings): Promise<Plan> {
  return withBorrowedMirrors(options, snapshot.repos, (borrowing) => holdBack(plan, snapshot, sources, borrowing));
}

/** A run may be at work in the mirrors, so what is missing is fetched into scratch ones that borrow their objects. */
async function withBorrowedMirrors<Options extends Surroundings, T>(
  options: Options,
  repos: readonly RepoSnapshot[],
  use: (borrowing: Options) => Promise<T>,
): Promise<T> {
  const mirrors = mkdtempSync(join(tmpdir(), "ralph-review-"));
  try {
    for (const { repo, pulls } of repos) {
      const objects = join(`${folderName(repo.id)}.git`, "objects");
      if (pulls.length === 0 || !existsSync(join(options.paths.mirrors, objects))) continue;
      mkdirSync(join(mirrors, objects, "info"), { recursive: true });
      writeFileSync(join(mirrors, objects, "info/alternates"), `${join(options.paths.mirrors, objects)}\n`);
    }
    return await use({ ...options, paths: { ...options.paths, mirrors } });
  } finally {
    rmSync(mirrors, { recursive: true, force: true });
  }
}
