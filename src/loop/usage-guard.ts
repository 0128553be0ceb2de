import type { Agent } from "../agent/api/driver.ts";
import { readingFromEvent, type SessionEvent } from "../agent/api/session.ts";
import type { Reading, UsageReader } from "../agent/api/usage.ts";
import type { UsageConfig } from "../config/config.ts";
import { usageReader } from "../usage/sources.ts";
import type { Controls } from "./core/controls.ts";
import type { Emit, Outcome } from "./core/events.ts";
import type { Clock, Host, LoopOptions } from "./core/options.ts";
import { planRefusal, planUsage } from "./plan-usage.ts";

/** Each reply brings fresh figures for free. A full reading costs a process, and adds the per-model windows. */
const READ_EVERY_MS = 15 * 60_000;
const OTHER_BILLING = [
  ...["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
  ...["CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"],
];

interface GuardSetup {
  /** Null when the thresholds do not apply. */
  read: UsageReader | null;
  limits: UsageConfig;
  model: string;
  clock: Clock;
  controls: Controls;
  emit: Emit;
}

export function openUsageGuard(from: {
  options: Pick<LoopOptions, "gate" | "model">;
  host: Host;
  agent: Agent;
  controls: Controls;
  emit: Emit;
}): UsageGuard {
  const { options, host, agent, controls, emit } = from;
  const { env, clock, config } = host;
  const setup = { limits: config.usage, model: options.model, clock, controls, emit };
  const billing = OTHER_BILLING.find((name) => env[name] || config.agent.env[name]);
  if (billing) {
    const text = `${billing} is set, so this loop is billed by use and not to a subscription. --budget-usd caps it.`;
    emit({ kind: "warning", text });
  }
  const read = billing || !options.gate ? null : usageReader(agent, config.usage, { env, now: clock.now });
  return new UsageGuard({ ...setup, read });
}

/** Keeps a loop from using up the subscription. */
export class UsageGuard {
  readonly #setup: GuardSetup;
  #limits: UsageConfig;
  #reading: Reading | null = null;
  #readAt = Number.NEGATIVE_INFINITY;

  constructor(setup: GuardSetup) {
    this.#setup = setup;
    this.#limits = setup.limits;
  }

  observe(event: SessionEvent): void {
    const reading = event.kind === "rate-limit" && readingFromEvent(event, "session", this.#setup.clock.now());
    if (!reading) return;
    this.#keep({ ...reading, models: this.#reading?.models ?? [], defaultModel: this.#reading?.defaultModel ?? null });
  }

  /** Returns once an iteration may start or the person has quit, or with the outcome that ends the loop. */
  async admit(): Promise<Outcome | null> {
    const { read, model, clock, controls, emit } = this.#setup;
    while (read && !controls.signal.aborted) {
      if (clock.now() - this.#readAt >= READ_EVERY_MS) await this.#read(read);
      if (!this.#reading) break;
      const step = planUsage(this.#reading, this.#limits, model);
      if (step.kind === "go") break;
      if (step.kind === "wait") await this.#wait(step);
      else if (step.kind === "ask" && controls.attended) {
        await controls.ask({ kind: "usage", text: step.reason }, emit);
        this.#limits = { ...this.#limits, week_percent: 100 };
      } else return { kind: "usage", message: `${step.reason} To go on regardless, add --no-gate.` };
    }
    return null;
  }

  /** Waits out a limit that turned an iteration away. */
  async outlast(resetsAt: number, refusals: number): Promise<Outcome | null> {
    const step = planRefusal(resetsAt, refusals, this.#setup.clock.now());
    if (step.kind === "stop") return { kind: "usage", message: `${step.reason} Start the loop again when it resets.` };
    if (step.kind === "wait") await this.#wait(step);
    return null;
  }

  async #wait(step: { reason: string; until: number }): Promise<void> {
    const { clock, controls, emit } = this.#setup;
    await controls.wait(step, clock, emit);
    // If no new figures can be had, the old ones hold only for a wait that was cut short.
    if (clock.now() >= step.until) this.#reading = null;
    this.#readAt = Number.NEGATIVE_INFINITY;
  }

  async #read(read: UsageReader): Promise<void> {
    const { clock, controls, emit } = this.#setup;
    const result = await read(controls.signal);
    this.#readAt = clock.now();
    if (result.kind === "read") this.#keep(result.reading);
    // At the plan's limit the iteration is turned away too, and then waits for the reset.
    else if (result.cause !== "plan-limit" && !controls.signal.aborted) {
      emit({ kind: "warning", text: `Usage cannot be read, so its thresholds may not apply. ${result.message}` });
    }
  }

  #keep(reading: Reading): void {
    this.#reading = reading;
    this.#setup.emit({ kind: "usage", week: reading.week.percent, fiveHour: reading.fiveHour?.percent ?? null });
  }
}
