import { loadAgent } from "../agent/agent.ts";
import { loadConfig } from "../config/load-config.ts";
import { pathsFor } from "../config/paths.ts";
import { nightOf } from "../plan/plan-window.ts";
import { openExistingStore } from "../store/database.ts";
import { inspectUsage } from "../usage/inspect.ts";
import { renderUsage, renderUsageJson } from "../usage/summary.ts";
import { commandLine } from "./arguments.ts";
import { stderrLog, watchForShutdown } from "./context.ts";
import { print, printJson, secrets } from "./terminal.ts";

export async function main(argv: string[]): Promise<number> {
  const command = commandLine("usage").option("--json", "print the readings as JSON").parse(argv, { from: "user" });
  const flags = command.opts<{ config?: string; json?: boolean }>();
  const { env } = process;
  const { now } = Date;
  const paths = pathsFor(env);
  const config = loadConfig({ file: flags.config, env, cwd: process.cwd() });
  const { billing, model } = config.agent;
  const { signal } = watchForShutdown(stderrLog());
  const view = await inspectUsage({
    ...{ limits: config.usage, billing, model, now, signal },
    store: openExistingStore(paths, now()),
    night: nightOf(now(), config.schedule),
    read: loadAgent(config.agent, { usage: config.usage, paths, env, secrets, now }).readUsage,
  });
  if (signal.aborted) return 130;
  if (flags.json) printJson(renderUsageJson(view));
  else print(renderUsage(view).trimEnd());
  return view.gate.kind === "closed" && view.gate.failure ? 1 : 0;
}
