import { type Config, defaultConfig } from "../../config/config.ts";
import type { ProcessContext } from "../../config/context.ts";
import { type ConfigSource, loadConfig } from "../../config/load-config.ts";
import { pathsFor } from "../../config/paths.ts";
import { count } from "../../text/plain-text.ts";
import { type Check, encodingWarning, fail, failure, ok } from "../check.ts";
import { withScratch } from "../scratch.ts";
import { checkClaude } from "./check-claude.ts";
import { checkAlerts, checkMachine } from "./check-machine.ts";
import { checkRepos } from "./check-repos.ts";
import { checkUnits } from "./check-units.ts";

export const CONFIG_CHECK = "Config";

/**
 * Runs every check that it can, whatever fails on the way, and hands each to `report` as soon as it is made. It writes
 * nothing to GitHub and starts no job.
 */
export async function runDoctor(
  base: Omit<ProcessContext, "config">,
  { source, deep, report }: { source: ConfigSource; deep: boolean; report(check: Check): void },
): Promise<void> {
  const { secrets, now, signal } = base;
  const reportAll = async (checks: AsyncIterable<Check> | Check[]): Promise<void> => {
    for await (const check of checks) {
      // What was cut short has not failed.
      signal.throwIfAborted();
      report(check);
    }
  };
  const { config, check } = checkConfig(source);
  await reportAll([check, ...config.warnings.map(encodingWarning)]);
  const hasRepos = config.repos.length > 0;
  const { checks, env } = hasRepos
    ? await checkUnits(config, source.env, secrets, signal)
    : { checks: [], env: source.env };
  await reportAll(checks);
  const paths = pathsFor(env);
  const context = { ...base, config, paths, env };
  await reportAll(checkMachine(context));
  await reportAll(checkClaude(context));
  if (!hasRepos) return;
  await reportAll(checkAlerts(config.notify, paths, now()));
  await withScratch(paths, (scratch, store) =>
    reportAll(checkRepos({ ...context, paths: scratch }, store, deep)),
  ).catch((error: unknown) => reportAll([failure("Repos", error, "Mend the failures above first.")]));
}

/** With a broken config, the machine is still checked against the defaults. */
function checkConfig(source: ConfigSource): { config: Config; check: Check } {
  try {
    const config = loadConfig(source);
    const where = config.file ?? "no file";
    const check =
      config.repos.length > 0
        ? ok(CONFIG_CHECK, `${where}, ${count(config.repos.length, "repo")}`)
        : fail(CONFIG_CHECK, `${where}, no repos.`, "Run: ralph init owner/repo");
    return { config, check };
  } catch (error) {
    return { config: defaultConfig(), check: failure(CONFIG_CHECK, error, "Mend the config file.") };
  }
}
