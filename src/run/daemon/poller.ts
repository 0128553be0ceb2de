import prettyMs from "pretty-ms";
import type { Config } from "../../config/config.ts";
import type { ProcessContext } from "../../config/context.ts";
import type { Connections } from "../../github/connections.ts";
import { describeError, UserError } from "../../system/user-error.ts";
import { markdownToText } from "../../text/parse.ts";
import { renderEvents } from "../render-run.ts";
import { connectForRun, performRun } from "../run.ts";
import { dropExpired, type Pace, type PollCost, planPace } from "./plan-pace.ts";

/** The daemon polls faster than a person reviews, and would otherwise pay for an attempt on the first comment alone. */
const BURST_MS = 60_000;

/** Does the daemon's runs, one at a time, and says how long to wait after each. No failure of a run gets past it. */
export class Poller {
  readonly #context: Omit<ProcessContext, "config">;
  readonly #isRestarting: () => Promise<boolean>;
  /** Kept between runs, so that an idle poll starts no program, not even `gh`. */
  #kept: { config: Config; connections: Connections } | null = null;
  #history: PollCost[] = [];
  #failures = 0;
  #pace: Pace | null = null;
  #lastSaid = "";

  constructor(context: Omit<ProcessContext, "config">, isRestarting: () => Promise<boolean>) {
    this.#context = context;
    this.#isRestarting = isRestarting;
  }

  async poll(config: Config): Promise<Pace> {
    const { log, now } = this.#context;
    if (this.#kept?.config !== config) this.#kept = null;
    const worked = await this.#run(config);
    this.#history = dropExpired([...this.#history, { at: now(), share: this.#takeSpending(config) }], now());
    this.#failures = worked ? 0 : this.#failures + 1;
    // The owner may have logged in again, so the token is looked for afresh.
    if (!worked) this.#kept = null;
    const pace = planPace(this.#history, this.#failures, config.schedule.daemon_poll, now());
    if (pace.isStretched !== (this.#pace?.isStretched ?? false)) log.info(renderPace(pace));
    this.#pace = pace;
    return pace;
  }

  async #run(config: Config): Promise<boolean> {
    const { log } = this.#context;
    // A run with a slot free looks for more work as often as the daemon would.
    const poll = this.#pace?.intervalMs ?? config.schedule.daemon_poll;
    const context = { ...this.#context, config: { ...config, schedule: { ...config.schedule, poll } } };
    const keptConnections = async (): Promise<Connections> => {
      this.#kept ??= { config, connections: await connectForRun(context) };
      return this.#kept.connections;
    };
    try {
      const { events, digests, detail, ended } = await performRun(context, {
        skipWaits: false,
        burstMs: BURST_MS,
        keptConnections,
        isRestarting: this.#isRestarting,
      });
      if (digests.length > 0)
        for (const line of [...renderEvents(events), ...digests.map((url) => `Digest: ${url}`)]) log.info(line);
      if (ended !== "stopped" && this.#isNews(detail)) log.info(`Waiting: ${markdownToText(detail)}`);
      return true;
    } catch (error) {
      const message = describeError(error);
      if (this.#isNews(message))
        log.error(error instanceof UserError ? {} : { err: error }, `${message} ralph keeps trying.`);
      return false;
    }
  }

  /** Each token has limits of its own, so the busiest one sets the pace. */
  #takeSpending({ repos }: Config): number {
    const tokens = new Set(repos.flatMap(({ name }) => this.#kept?.connections(name).github ?? []));
    return Math.max(0, ...[...tokens].map(({ spending }) => spending.take()));
  }

  /** The same line every ten seconds would bury the log. */
  #isNews(text: string): boolean {
    const isNews = text !== this.#lastSaid;
    this.#lastSaid = text;
    return isNews;
  }
}

function renderPace({ intervalMs, isStretched }: Pace): string {
  return isStretched
    ? `Stretching the poll interval to ${prettyMs(intervalMs)}, to stay under a fifth of GitHub's hourly rate limit`
    : "Polling at the configured interval again";
}
