import { hasStatus, RateLimitError } from "../github/errors.ts";
import { safeInline } from "../markdown/escape.ts";
import { tryLock } from "../process/lock.ts";
import { describeError } from "../process/user-error.ts";
import { ensureStateFolder, openStore } from "../store/database.ts";
import { listUntoldEvents } from "../store/events.ts";
import { readRecord, writeRecord } from "../store/records.ts";
import { type ClosedGate, checkGate, type Gate } from "../usage/gate.ts";
import type { NightEvent } from "./digest/event.ts";
import { postDigests } from "./digest/post-digest.ts";
import { performTask } from "./job/perform-task.ts";
import { connect } from "./observe/connections.ts";
import { refusedToken } from "./observe/list-repos.ts";
import { observe, type Sources } from "./observe/observe.ts";
import { type Hold, type Plan, type Policy, purposeOf, type Task } from "./plan/plan.ts";
import { planPolicy } from "./plan/plan-policy.ts";
import { nightOf } from "./plan/plan-window.ts";
import { planWork } from "./plan/plan-work.ts";
import type { Snapshot } from "./plan/snapshot.ts";
import { type Agents, checkMachine, confirmAgent } from "./preflight.ts";
import { gateQuestion, type RunOptions, requireSomeRepo } from "./run-options.ts";
import { ensureLabelsExist, tidyUp } from "./upkeep.ts";
import { type QueueEnd, workQueue } from "./work-queue.ts";

export interface RunResult {
  ended: "idle" | "gate" | "stopped" | "locked" | "rate-limited";
  /** Why, as Markdown. */
  detail: string;
  /** Something is broken, as opposed to waiting. */
  failed: boolean;
  events: NightEvent[];
  holds: Hold[];
  digests: string[];
}

const LIMITED_UNTIL = "github-limited-until";
const NOTHING = { failed: false, events: [], holds: [], digests: [] };

/** One run: jobs until none is left or a gate closes, then the digest. */
export async function runNight(options: RunOptions): Promise<RunResult> {
  const { config, paths, now } = options;
  const agents = await checkMachine(config, { ...options, usage: config.usage });
  const connections = await connect({ ...options, signal: options.deadline });
  ensureStateFolder(paths);
  const lock = tryLock(paths.lock);
  if (!lock) return { ...NOTHING, ended: "locked", detail: "another run is at work." };
  try {
    const store = openStore(paths, now());
    return await withinRateLimit({ config, connections, store, now }, agents, options).finally(() => store.close());
  } finally {
    lock.release();
  }
}

/** Pressing on under a rate limit risks a ban, so its end is remembered across runs. */
async function withinRateLimit(sources: Sources, agents: Agents, options: RunOptions): Promise<RunResult> {
  const { store, now } = sources;
  try {
    const until = readRecord<number>(store, LIMITED_UNTIL) ?? 0;
    if (now() < until) throw new RateLimitError(until);
    return await workAndReport(sources, agents, options);
  } catch (error) {
    if (hasStatus(error, 401)) throw refusedToken({ source: "the config or the environment" });
    if (!(error instanceof RateLimitError)) throw error;
    writeRecord(store, LIMITED_UNTIL, error.until);
    return { ...NOTHING, ended: "rate-limited", detail: error.message };
  }
}

async function workAndReport(sources: Sources, agents: Agents, options: RunOptions): Promise<RunResult> {
  const { config, env, log, now, secrets, signal } = options;
  const forcedAt = options.skipWaits ? now() : null;
  const policy = (): Policy => planPolicy(config.schedule, now(), forcedAt);
  let failed = false;
  let snapshot: Snapshot = await observe(sources);
  requireSomeRepo(snapshot);
  let first: Plan | null = planWork(snapshot, policy());
  for (const task of first.queue.filter(purposeOf)) await confirmAgent(agents(task.place.config), env, signal);
  await ensureLabelsExist(sources, snapshot.repos);
  await tidyUp(sources, options, snapshot.repos, log);

  const plan = async (): Promise<Plan> => {
    if (!first) snapshot = await observe(sources);
    const current = first ?? planWork(snapshot, policy());
    first = null;
    return current;
  };
  const gate = async (task: Task): Promise<Gate> => {
    const [purpose, agent] = [purposeOf(task), agents(task.place.config)];
    if (!purpose) return { kind: "open" };
    await confirmAgent(agent, env, signal);
    return checkGate({ ...gateQuestion(sources, agent, purpose), read: agent.readUsage, signal });
  };
  const perform = async (task: Task): Promise<void> => {
    const result = await performTask(task, {
      sources,
      machine: options,
      agent: agents(task.place.config),
      policy: policy(),
      log,
    });
    failed ||= result === "failed";
  };
  const end = await workQueue(
    { plan, gate, perform },
    { slots: config.concurrency, pollMs: config.schedule.poll, signal },
  );

  const ending = endingOf(end, signal.aborted);
  const events = listUntoldEvents<NightEvent>(sources.store, "digested").map(({ event }) => event);
  const report = { snapshot, holds: end.holds, night: nightOf(now(), config.schedule), ending: ending.detail };
  const digests = await postDigests(sources, report, secrets).catch((error: unknown) => {
    if (error instanceof RateLimitError) throw error;
    log.error(`The digest could not be posted, and is kept for the next run. ${describeError(error)}`);
    return null;
  });
  failed ||= digests === null || snapshot.troubles.length > 0 || end.gate?.failure === true;
  return { ...ending, failed, events, holds: end.holds, digests: digests ?? [] };
}

function endingOf({ gate, holds }: QueueEnd, stopped: boolean): Pick<RunResult, "ended" | "detail"> {
  if (stopped) return { ended: "stopped", detail: "ralph was stopped." };
  if (gate) return { ended: "gate", detail: renderClosedGate(gate) };
  return { ended: "idle", detail: holds.length > 0 ? "nothing else can start." : "nothing left to do." };
}

function renderClosedGate({ detail }: ClosedGate): string {
  return `the usage gate is closed. ${safeInline(detail)}`;
}
