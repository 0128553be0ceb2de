import type { Agent } from "../agent/api/driver.ts";
import type { SessionEvent } from "../agent/api/session.ts";
import { withPortLock } from "../job/stages/port-lock.ts";
import type { Hold } from "../model/hold.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { type Plan, purposeOf, type Task } from "../model/task.ts";
import type { RunContext } from "../observe/context.ts";
import { observe } from "../observe/observe.ts";
import { type PlanPolicy, planPolicy } from "../plan/plan-window.ts";
import { Boards } from "../report/board/board.ts";
import { saveApprovers } from "../report/digest/post-digest.ts";
import { stayingAwake } from "../system/stay-awake.ts";
import { checkGate } from "../usage/gate.ts";
import type { Gate } from "../usage/plan-gate.ts";
import { usageReader } from "../usage/sources.ts";
import { buildPlan, gateQuestion, rememberedGate } from "./build-plan.ts";
import { freeSpace } from "./disk/free-space.ts";
import { readPauseReason } from "./pause.ts";
import { checkAgent } from "./preflight.ts";
import { savePlan } from "./progress.ts";
import type { Progress } from "./supervise.ts";
import type { QueueSteps } from "./work-queue.ts";

export interface Waits {
  /** `--now`: skip the window and the waiting periods. */
  skipWaits: boolean;
  /** How long after the owner's last comment on a pull request to wait for more. */
  burstMs?: number;
}

/** Plans, asks the gate and performs tasks for `workQueue`, and keeps the board in step. */
export class Scheduler implements QueueSteps {
  /** The most recent snapshot. */
  snapshot: Snapshot;
  /** Whether a task failed. */
  failed = false;
  readonly #run: RunContext;
  readonly #progress: Progress;
  readonly #policy: () => PlanPolicy;
  readonly #boards: Boards;
  readonly #running = new Set<Task>();
  #plan: Plan = { queue: [], holds: [] };

  constructor(run: RunContext, snapshot: Snapshot, { skipWaits, burstMs }: Waits, progress: Progress) {
    const forcedAt = skipWaits ? run.now() : null;
    this.snapshot = snapshot;
    this.#run = run;
    this.#progress = progress;
    this.#policy = () => planPolicy(run.config.schedule, run.now(), forcedAt, burstMs);
    this.#boards = new Boards(run);
  }

  async plan(): Promise<Plan> {
    const { unpaused, ...plan } = await buildPlan(this.#run, this.snapshot, this.#policy());
    savePlan(this.#run, this.snapshot, unpaused);
    saveApprovers(this.#run.store, unpaused.queue);
    this.#plan = plan;
    return plan;
  }

  async replan(): Promise<Plan> {
    if (this.#running.size === 0) await freeSpace(this.#run);
    this.snapshot = await observe(this.#run);
    this.#progress.alerts.noteRepos(this.snapshot);
    return this.plan();
  }

  /** `holds` are the plan's, unless the gate has since added to them. */
  showBoard(holds: Hold[] = this.#plan.holds): Promise<void> {
    return this.#boards.show(this.snapshot, { running: [...this.#running], queue: this.#plan.queue, holds });
  }

  /** For before anything is written to GitHub. Behind a closed gate no agent is started, however often it polls. */
  async checkAgents({ queue }: Plan): Promise<void> {
    for (const task of queue) if (purposeOf(task) && this.peek(task).kind === "open") await this.#checkedAgent(task);
  }

  peek(task: Task): Gate {
    return this.#alertIfClosed(rememberedGate(this.#run, task), task);
  }

  async gate(task: Task): Promise<Gate> {
    const [question, remembered] = [gateQuestion(this.#run, task), this.peek(task)];
    if (!question || remembered.kind === "closed") return remembered;
    // Waits for what the session would have to wait for, so that it starts on a fresh reading.
    await withPortLock("session", task.repo, async () => {});
    const read = usageReader(await this.#checkedAgent(task), this.#run.config.usage, this.#run);
    return this.#alertIfClosed(await checkGate({ ...question, read, signal: this.#run.signal }), task);
  }

  async perform(task: Task): Promise<void> {
    const run = this.#run;
    const { activities, alerts } = this.#progress;
    // Reading usage takes seconds, in which the owner may have paused.
    if (readPauseReason(run)) return;
    activities.begin(task, run.now());
    this.#running.add(task);
    try {
      // After a recent failure the board shows this task only once the agent calls a tool, so an instant failure edits nothing.
      let isShown = !task.repo.backoff && this.snapshot.repos.every(({ interruptedAt }) => interruptedAt.size === 0);
      if (isShown) await this.showBoard();
      const onEvent = (event: SessionEvent): void => {
        activities.observe(task, event);
        if (event.kind !== "tool-call") return;
        run.log.debug(`${event.tool}: ${event.description}`);
        // A rate limit is thrown again by the next board.
        if (!isShown) this.showBoard().catch(() => {});
        isShown = true;
      };
      // Loaded only now, since most runs find nothing to do.
      const { performTask } = await import("../job/perform-task.ts");
      const result = await stayingAwake(run.env, run.log, () => performTask(task, this.#policy(), run, onEvent));
      this.failed ||= result === "failed";
      // Sends the alert if this task has closed the gate. With an empty queue, nothing else would.
      this.peek(task);
    } finally {
      this.#running.delete(task);
      activities.end(task);
      void alerts.send();
    }
  }

  async #checkedAgent(task: Task): Promise<Agent> {
    const agent = this.#run.agentFor(task.repo.config.agent);
    await checkAgent(agent, this.#run.signal);
    return agent;
  }

  #alertIfClosed(gate: Gate, { repo, url }: Task): Gate {
    if (gate.kind === "closed") this.#progress.alerts.noteGate(gate, repo.config.agent.billing, url);
    return gate;
  }
}
