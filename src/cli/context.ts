import { setMaxListeners } from "node:events";
import { type ConfigSource, locateConfig } from "../config/load-config.ts";
import { reportFailedStart } from "../run/alerts/failed-start.ts";
import type { RunOptions } from "../run/build-plan.ts";
import type { Log } from "../system/log.ts";
import { createLog } from "../system/log.ts";
import { hasColour, secrets } from "./terminal.ts";

/** Readable in a terminal and JSON otherwise, unless RALPH_LOG_FORMAT says `text` or `json`. */
export function stderrLog(): Log {
  const { RALPH_LOG_FORMAT: format, RALPH_LOG_LEVEL: level } = process.env;
  return createLog({
    write: (text) => process.stderr.write(text),
    readable: format ? format === "text" : process.stderr.isTTY === true,
    colour: hasColour(process.stderr),
    level: level === "debug" ? "debug" : "info",
    secrets,
  });
}

/** The agent has 15 s to stop. systemd and people are promised an exit within 30 s. */
const REPORT_WITHIN_MS = 22_000;
const EXIT_WITHIN_MS = 27_000;

export interface Shutdown {
  /** Aborts at SIGINT or SIGTERM. */
  signal: AbortSignal;
  /** Aborts a little before the process is ended regardless. */
  deadline: AbortSignal;
}

/** Even the hard exit loses nothing: the next run takes up the workspace and the saved stage. */
export function watchForShutdown(log: Log): Shutdown {
  const [stop, giveUp] = [new AbortController(), new AbortController()];
  setMaxListeners(0, stop.signal, giveUp.signal);
  const begin = (): void => {
    if (stop.signal.aborted) return;
    log.info("Stopping: saving the work first");
    stop.abort();
    setTimeout(() => giveUp.abort(), REPORT_WITHIN_MS).unref();
    setTimeout(() => process.exit(130), EXIT_WITHIN_MS).unref();
  };
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, begin);
  return { signal: stop.signal, deadline: giveUp.signal };
}

/** If `start` fails where nobody reads the error, as under a timer, the owner gets an alert too. */
export async function alertingOnFailure<T>(
  source: ConfigSource,
  options: Omit<RunOptions, "config">,
  start: () => T | Promise<T>,
): Promise<T> {
  try {
    return await start();
  } catch (error) {
    // With repos on the command line, the mistake may be there and not in the file.
    const isAttended = process.stderr.isTTY || Boolean(source.repos?.length);
    if (!isAttended && !options.signal.aborted) await reportFailedStart(locateConfig(source), error, options);
    throw error;
  }
}
