import type { Agent } from "../agent/agent.ts";
import type { SessionEvent } from "../agent/claude/parse-events.ts";
import { performTask } from "../job/perform-task.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { type Hold, type Plan, type Policy, purposeOf, type Task } from "../model/task.ts";
import { observe, type Sources } from "../observe/observe.ts";
import { planPolicy } from "../plan/plan-window.ts";
import { planWork } from "../plan/plan-work.ts";
import { rememberApprovers } from "../posts/mention.ts";
import { Boards } from "../report/board/board.ts";
import { stayingAwake } from "../system/stay-awake.ts";
import { checkGate, peekGate } from "../usage/gate.ts";
import type { Gate } from "../usage/plan-gate.ts";
import { gateQuestion, holdBack, type RunOptions } from "./build-plan.ts";
import { applyPause, readPauseHold } from "./pause.ts";
import { confirmAgent } from "./preflight.ts";
import { savePlan } from "./progress.ts";
import type { Equipment } from "./run.ts";
import type { Supervision } from "./supervise.ts";
import type { QueueSteps } from "./work-queue.ts";

/** The steps of one run's queue, and what they have seen so far. */
export class Shift implements QueueSteps {
  /** The latest. */
  snapshot: Snapshot;
  /** Whether a task failed. */
  failed = false;
  readonly #sources: Sources;
  readonly #agents: Equipment["agents"];
  readonly #options: RunOptions;
  readonly #supervision: Supervision;
  readonly #forcedAt: number | null;
  readonly #boards: Boards;
  readonly #running = new Set<Task>();
  #plan: Plan = { queue: [], holds: [] };

  constructor(
    snapshot: Snapshot,
    sources: Sources,
    agents: Equipment["agents"],
    options: RunOptions,
    supervision: Supervision,
  ) {
    this.snapshot = snapshot;
    this.#sources = sources;
    this.#agents = agents;
    this.#options = options;
    this.#supervision = supervision;
    this.#boards = new Boards(sources, options);
    this.#forcedAt = options.skipWaits ? options.now() : null;
  }

  async plan(): Promise<Plan> {
    const { store, config } = this.#sources;
    const plan = await holdBack(planWork(this.snapshot, this.#policy()), this.snapshot, this.#sources, this.#options);
    savePlan(store, config, this.snapshot, plan);
    rememberApprovers(store, plan.queue);
    this.#plan = applyPause(plan, readPauseHold(this.#sources));
    return this.#plan;
  }

  /** `holds` are the plan's, unless the gate has since added to them. */
  showBoard(holds: Hold[] = this.#plan.holds): Promise<void> {
    return this.#boards.show(this.snapshot, { running: [...this.#running], queue: this.#plan.queue, holds });
  }

  async replan(): Promise<Plan> {
    this.snapshot = await observe(this.#sources);
    return this.plan();
  }

  /** Before anything is written to GitHub. Behind a closed gate no Claude Code is started, however often it polls. */
  async confirmAgents({ queue }: Plan): Promise<void> {
    for (const task of queue) if (purposeOf(task) && this.peek(task).kind === "open") await this.#confirmedAgent(task);
  }

  peek(task: Task): Gate {
    const purpose = purposeOf(task);
    if (!purpose) return { kind: "open" };
    return this.#told(peekGate(gateQuestion(this.#sources, task.place.config.agent, purpose)), task);
  }

  async gate(task: Task): Promise<Gate> {
    const [purpose, remembered] = [purposeOf(task), this.peek(task)];
    if (!purpose || remembered.kind === "closed") return remembered;
    const { config, readUsage: read } = await this.#confirmedAgent(task);
    const { signal } = this.#options;
    return this.#told(await checkGate({ ...gateQuestion(this.#sources, config, purpose), read, signal }), task);
  }

  async perform(task: Task): Promise<void> {
    const [sources, machine] = [this.#sources, this.#options];
    const { env, log, now } = machine;
    const { activities, alerts } = this.#supervision;
    const agent = (await this.#agents())(task.place.config);
    // Reading usage takes seconds, in which the owner may have paused.
    if (readPauseHold(sources)) return;
    activities.begin(task, now());
    this.#running.add(task);
    try {
      // The last trouble may not be over, and a try that fails at once is no news.
      let isShown = !task.place.setback && this.snapshot.repos.every(({ interruptedAt }) => interruptedAt.size === 0);
      if (isShown) await this.showBoard();
      const onEvent = (event: SessionEvent): void => {
        activities.observe(task, event);
        if (isShown || event.kind !== "tool-call") return;
        isShown = true;
        // A rate limit is thrown again by the next board.
        this.showBoard().catch(() => {});
      };
      const result = await stayingAwake(env, log, () =>
        performTask(task, {
          ...{ sources, machine, agent, log },
          policy: this.#policy(),
          onEvent,
        }),
      );
      this.failed ||= result === "failed";
    } finally {
      this.#running.delete(task);
      activities.end(task);
      void alerts.send();
    }
  }

  #policy(): Policy {
    return planPolicy(this.#sources.config.schedule, this.#sources.now(), this.#forcedAt, this.#options.burstMs);
  }

  async #confirmedAgent(task: Task): Promise<Agent> {
    const agent = (await this.#agents())(task.place.config);
    await confirmAgent(agent, this.#options.env, this.#options.signal);
    return agent;
  }

  #told(gate: Gate, { url }: Task): Gate {
    if (gate.kind === "closed") this.#supervision.alerts.noteGate(gate, url);
    return gate;
  }
}
