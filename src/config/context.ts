import type { Log } from "../system/log.ts";
import type { Environment } from "../system/program.ts";
import type { Secrets } from "../system/secrets.ts";
import type { Config } from "./config.ts";
import type { Paths } from "./paths.ts";

/** What one ralph process has from its start. A function that needs only a part takes only that part. */
export interface ProcessContext {
  config: Config;
  paths: Paths;
  env: Environment;
  secrets: Secrets;
  log: Log;
  now: () => number;
  /** Aborts when ralph is told to stop. It interrupts the agent. */
  signal: AbortSignal;
  /** Aborts some seconds after `signal`. Requests to GitHub go on until then, so that a stopped run can still report. */
  deadline: AbortSignal;
}
