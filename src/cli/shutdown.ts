import { setMaxListeners } from "node:events";
import type { Log } from "../process/log.ts";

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
