import { agentDriver } from "../agent/agent.ts";
import { nightOf } from "../plan/plan-window.ts";
import { openExistingStore } from "../store/database.ts";
import { usageReader } from "../usage/sources.ts";
import { inspectUsage, renderUsage, renderUsageJson } from "../usage/summary.ts";
import { commandLine } from "./arguments.ts";
import { configSource, startProcess, withConfig } from "./context.ts";
import { print, printJson } from "./terminal.ts";

export async function main(argv: string[]): Promise<number> {
  const command = commandLine("usage").option("--json", "print the readings as JSON").parse(argv, { from: "user" });
  const context = withConfig(startProcess(), configSource(command));
  const { config, paths, now, signal } = context;
  const { billing, model } = config.agent;
  const store = openExistingStore(paths, now());
  const view = await inspectUsage({
    limits: config.usage,
    billing,
    model,
    now,
    signal,
    store,
    night: nightOf(now(), config.schedule),
    read: usageReader(agentDriver.load(config.agent, context, "ralph"), config.usage, context),
  });
  store?.close();
  if (signal.aborted) return 130;
  if (command.opts<{ json?: boolean }>().json) printJson(renderUsageJson(view));
  else print(renderUsage(view).trimEnd());
  return view.gate.kind === "closed" && view.gate.failure ? 1 : 0;
}
