import { type ConfigSource, locateConfig } from "../config/load-config.ts";
import { reportFailedStart } from "../night/alerts/failed-start.ts";
import type { RunOptions } from "../night/run-options.ts";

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
