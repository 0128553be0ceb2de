import { setMaxListeners } from "node:events";
import type { Command } from "commander";
import type { ProcessContext } from "../config/context.ts";
import { type ConfigSource, loadConfig, locateConfig } from "../config/load-config.ts";
import { pathsFor } from "../config/paths.ts";
import { createLog } from "../system/log.ts";
import { describeError } from "../system/user-error.ts";
import { hasColour, secrets } from "./terminal.ts";

/** The agent has 15 s to stop. systemd and people are promised an exit within 30 s. */
const REPORT_WITHIN_MS = 22_000;
const EXIT_WITHIN_MS = 27_000;

/** The process's context but for its config, which may fail to load. With "exit", Ctrl-C ends the process at once. */
export function startProcess(onSignal: "save-work" | "exit" = "save-work"): Omit<ProcessContext, "config"> {
  const { env } = process;
  const log = createLog({
    write: (text) => process.stderr.write(text),
    // Readable in a terminal and JSON otherwise, unless the variable says `text` or `json`.
    readable: env.RALPH_LOG_FORMAT ? env.RALPH_LOG_FORMAT === "text" : process.stderr.isTTY === true,
    colour: hasColour(process.stderr),
    level: env.RALPH_LOG_LEVEL === "debug" ? "debug" : "info",
    secrets,
  });
  const [stop, giveUp] = [new AbortController(), new AbortController()];
  setMaxListeners(0, stop.signal, giveUp.signal);
  const shutDown = (): void => {
    if (stop.signal.aborted) return;
    log.info("Stopping: saving the work first");
    stop.abort();
    setTimeout(() => giveUp.abort(), REPORT_WITHIN_MS).unref();
    // Even this loses nothing: the next run takes up the workspace and the saved stage.
    setTimeout(() => {
      log.warn("Stopping took too long. The next run takes up what is left");
      process.exit(130);
    }, EXIT_WITHIN_MS).unref();
  };
  if (onSignal === "save-work") for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, shutDown);
  return { paths: pathsFor(env), env, secrets, log, now: Date.now, signal: stop.signal, deadline: giveUp.signal };
}

/** Where a parsed command line says that the config is. */
export function configSource(command: Command, repos: readonly string[] = []): ConfigSource {
  return { file: command.opts<{ config?: string }>().config, repos, env: process.env, cwd: process.cwd() };
}

export function withConfig(base: Omit<ProcessContext, "config">, source: ConfigSource): ProcessContext {
  const config = loadConfig(source);
  for (const warning of config.warnings) base.log.warn(warning);
  return { ...base, config };
}

/** Gives the exit code of `work`, or 130 if ralph was stopped meanwhile. What a stop cuts short is no failure. */
export async function unlessStopped(
  { signal, log }: Pick<ProcessContext, "signal" | "log">,
  work: () => Promise<number>,
): Promise<number> {
  try {
    const code = await work();
    return signal.aborted ? 130 : code;
  } catch (error) {
    if (!signal.aborted) throw error;
    log.warn(`While stopping: ${describeError(error)}`);
    return 130;
  }
}

/** If `start` fails where nobody reads the error, as under a timer, the owner gets an alert too. */
export async function alertingOnFailure<T>(
  source: ConfigSource,
  base: Omit<ProcessContext, "config">,
  start: () => T | Promise<T>,
): Promise<T> {
  try {
    return await start();
  } catch (error) {
    // With repos on the command line, the mistake may be there and not in the file.
    const isAttended = process.stderr.isTTY || Boolean(source.repos?.length);
    if (isAttended || base.signal.aborted) throw error;
    await (await import("../run/alerts/alerts.ts")).reportFailedStart(locateConfig(source), error, base);
    throw error;
  }
}
