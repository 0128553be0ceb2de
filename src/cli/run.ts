import { loadConfig } from "../config/load-config.ts";
import { pathsFor } from "../config/paths.ts";
import { renderPlan, renderPlanJson } from "../plan/render-plan.ts";
import type { RunOptions } from "../run/build-plan.ts";
import { previewRun } from "../run/preview.ts";
import { renderRun, renderRunJson } from "../run/render-run.ts";
import { runNight } from "../run/run.ts";
import { commandLine } from "./arguments.ts";
import { alertingOnFailure, stderrLog, watchForShutdown } from "./context.ts";
import { print, printJson, secrets } from "./terminal.ts";

interface Flags {
  config?: string;
  now?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

export async function main(argv: string[]): Promise<number> {
  const command = commandLine("run")
    .argument("[repos...]", "owner/repo, in place of the config's list")
    .option("--now", "skip the window and waiting periods, but never the usage gate")
    .option("--dry-run", "print the plan and its reasons, and change nothing")
    .option("--json", "print the result as JSON")
    .parse(argv, { from: "user" });
  const flags = command.opts<Flags>();
  const { env } = process;
  const source = { file: flags.config, repos: command.args, env, cwd: process.cwd() };
  const log = stderrLog();
  const base = {
    paths: pathsFor(env),
    env,
    secrets,
    log,
    now: Date.now,
    skipWaits: flags.now === true,
    ...watchForShutdown(log),
  };
  const config = flags.dryRun ? loadConfig(source) : await alertingOnFailure(source, base, () => loadConfig(source));
  const options: RunOptions = { ...base, config };
  try {
    const code = flags.dryRun ? await preview(options, flags) : await run(options, flags);
    return options.signal.aborted ? 130 : code;
  } catch (error) {
    if (options.signal.aborted) return 130;
    throw error;
  }
}

async function preview(options: RunOptions, { json }: Flags): Promise<number> {
  const plan = await previewRun(options);
  if (json) printJson(renderPlanJson(plan));
  else print(renderPlan(plan));
  return 0;
}

async function run(options: RunOptions, { json }: Flags): Promise<number> {
  const result = await runNight(options);
  if (json) printJson(renderRunJson(result));
  else print(renderRun(result));
  if (result.ended === "stopped") return 130;
  return result.failed ? 1 : 0;
}
