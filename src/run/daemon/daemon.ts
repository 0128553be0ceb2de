import { once } from "node:events";
import { statSync } from "node:fs";
import { Cron } from "croner";
import prettyMs from "pretty-ms";
import type { Config } from "../../config/config.ts";
import type { ProcessContext } from "../../config/context.ts";
import { openStore } from "../../store/database.ts";
import { type DaemonState, daemonState } from "../../store/progress.ts";
import { explainStorageError } from "../../store/storage-error.ts";
import type { Log } from "../../system/log.ts";
import { describeError } from "../../system/user-error.ts";
import { count } from "../../text/plain-text.ts";
import { checkMachine } from "../preflight.ts";
import { InstalledCode } from "./installed-code.ts";
import { Poller } from "./poller.ts";

/** Each tick compares the wall clock with the next poll's time, so a machine that wakes from sleep polls at once. */
const EVERY_SECOND = "* * * * * *";

/** Runs again and again until `signal` aborts, or ralph is upgraded. Only a set-up that is wrong from the start makes it throw. */
export async function runDaemon(
  context: ProcessContext,
  readConfig: () => Config,
  launcher: string,
): Promise<"stopped" | "upgraded"> {
  const { config: first, log, now, signal } = context;
  const code = new InstalledCode(launcher, context);
  const checked = async (config: Config): Promise<Config> => {
    await checkMachine({ ...context, config });
    return config;
  };
  const config = new LiveConfig(first, () => checked(readConfig()), log);
  await checked(first);
  checkStore(context);
  log.info(`Watching ${count(first.repos.length, "repo")}, every ${prettyMs(first.schedule.daemon_poll)}`);

  // The next version would not start with a broken config, which this one outlives.
  const isRestarting = async (): Promise<boolean> => config.error === null && code.isReplaced();
  const poller = new Poller(context, isRestarting);
  let state: DaemonState = { nextPollAt: now(), intervalMs: 0, isStretched: false, configError: null };
  const tick = async (): Promise<"go-on" | "end"> => {
    // The second test is for a clock that was set back.
    const isDue = now() >= state.nextPollAt || state.nextPollAt - now() > state.intervalMs;
    const hasChanged = config.hasChanged();
    if (!isDue && !hasChanged) return "go-on";
    // A config can also be mended without touching it, as by creating a file that it names.
    if (hasChanged || config.error) await config.reload();
    if (config.error !== state.configError) publish({ ...state, configError: config.error }, context);
    if (await isRestarting()) return "end";
    const pace = await poller.poll(config.current);
    const wholeSecond = Math.floor(now() / 1000) * 1000;
    state = { ...pace, nextPollAt: wholeSecond + pace.intervalMs, configError: config.error };
    publish(state, context);
    return "go-on";
  };
  await repeatUntil(signal, tick);
  publish(null, context);
  if (signal.aborted) return "stopped";
  log.info("ralph's code has changed: restarting");
  return "upgraded";
}

/** A full disk is no reason not to start: a run frees what it can, and tells the owner. */
function checkStore({ paths, now }: ProcessContext): void {
  try {
    openStore(paths, now()).close();
  } catch (error) {
    if (explainStorageError(error, paths)?.kind !== "full") throw error;
  }
}

/** Never two ticks at a time. The one in hand is let finish. */
async function repeatUntil(signal: AbortSignal, tick: () => Promise<"go-on" | "end">): Promise<void> {
  if (signal.aborted) return;
  let inHand = Promise.resolve();
  const ended = new AbortController();
  const cron = new Cron(EVERY_SECOND, { protect: true, utcOffset: 0 }, () => {
    inHand = tick().then((next) => (next === "end" ? ended.abort() : undefined));
    return inHand;
  });
  void cron.trigger();
  await Promise.race([once(signal, "abort"), once(ended.signal, "abort")]);
  cron.stop();
  await inHand;
}

/** For `ralph status`. The store is not kept open, so the owner can move a damaged one aside. */
function publish(state: DaemonState | null, { paths, now, log }: ProcessContext): void {
  try {
    const store = openStore(paths, now());
    try {
      daemonState.write(store, state && { ...state, restartsItself: true });
    } finally {
      store.close();
    }
  } catch (error) {
    // The run has met the same failure, and reported it.
    log.debug(`The daemon's state could not be saved: ${describeError(error)}`);
  }
}

/** The last good version of a config file that its owner may edit at any time. */
class LiveConfig {
  current: Config;
  /** What is wrong with the file as it is now. */
  error: string | null = null;
  readonly #load: () => Promise<Config>;
  readonly #log: Log;
  #seen: string;
  #loaded: string;

  /** `load` throws for a config that cannot be worked with. */
  constructor(first: Config, load: () => Promise<Config>, log: Log) {
    this.current = first;
    this.#load = load;
    this.#log = log;
    this.#seen = stampOf(first.file);
    this.#loaded = this.#seen;
  }

  /** True once the file has been the same at two looks in a row: half of a file can be a valid config. */
  hasChanged(): boolean {
    const before = this.#seen;
    this.#seen = stampOf(this.current.file);
    return this.#seen === before && this.#seen !== this.#loaded;
  }

  async reload(): Promise<void> {
    this.#loaded = this.#seen;
    try {
      this.current = await this.#load();
      this.error = null;
      this.#log.info(`Loaded the changed config from ${this.current.file}`);
    } catch (error) {
      const message = describeError(error);
      if (message !== this.error) this.#log.error(`Keeping the last good config. ${message}`);
      this.error = message;
    }
  }
}

function stampOf(file: string | null): string {
  try {
    const { ino, size, ctimeMs } = statSync(file ?? "");
    return `${ino} ${size} ${ctimeMs}`;
  } catch {
    return "unreadable";
  }
}
