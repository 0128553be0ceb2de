import { type Config, defaultConfig } from "../../config/config.ts";
import type { ProcessContext } from "../../config/context.ts";
import { type ConfigSource, loadConfig } from "../../config/load-config.ts";
import { pathsFor } from "../../config/paths.ts";
import type { RepoListing } from "../../observe/poll-repos.ts";
import { count } from "../../text/plain-text.ts";
import { type Check, encodingWarning, fail, failure, ok } from "../check.ts";
import { withScratch } from "../scratch.ts";
import { checkClaude } from "./check-claude.ts";
import { checkAlerts, checkMachine, checkPrograms } from "./check-machine.ts";
import { checkRepos } from "./check-repos.ts";
import { checkUnits } from "./check-units.ts";
import { rehearse } from "./rehearsal/rehearse.ts";

export const CONFIG_CHECK = "Config";

type Report = (check: Check) => void;

/**
 * Runs every check that it can, whatever fails on the way, and hands each to `report` as soon as it is made. It writes
 * nothing to GitHub and starts no job.
 */
export async function runDoctor(
  base: Omit<ProcessContext, "config">,
  { source, deep, report }: { source: ConfigSource; deep: boolean; report: Report },
): Promise<void> {
  const { secrets, now, signal } = base;
  const reportAll = reporterOf(report, signal);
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

/**
 * Checks the repos that `source` names, and then rehearses a job in each. Claude, the sandbox and the alerts play no
 * part. Returns false, with nothing sent to GitHub, if `confirm` declines the repos.
 */
export async function runRehearsal(
  base: Omit<ProcessContext, "config">,
  { source, confirm, report }: { source: ConfigSource; confirm(repos: string[]): Promise<boolean>; report: Report },
): Promise<boolean> {
  const reportAll = reporterOf(report, base.signal);
  const { config, check } = checkConfig(source);
  if (config.repos.length > 0 && !(await confirm(config.repos.map(({ name }) => name)))) return false;
  await reportAll([check]);
  if (config.repos.length === 0) return true;
  // The night runs under the service's environment, which may have another token, proxy or ssh agent.
  const { env } = await checkUnits(config, source.env, base.secrets, base.signal);
  await reportAll(await checkPrograms(env));
  await withScratch(pathsFor(env), async (paths, store) => {
    const context = { ...base, config, paths, env };
    const usable: RepoListing[] = [];
    await reportAll(checkRepos(context, store, false, (listing) => usable.push(listing)));
    for (const listing of usable) await rehearse(context, listing, report);
  }).catch((error: unknown) => {
    // After Ctrl-C the caller still has to print what was closed, and the link to the branch.
    if (!base.signal.aborted) report(failure("Repos", error, "Mend the failures above first."));
  });
  return true;
}

function reporterOf(report: Report, signal: AbortSignal): (checks: AsyncIterable<Check> | Check[]) => Promise<void> {
  return async (checks) => {
    for await (const check of checks) {
      // What was cut short has not failed.
      signal.throwIfAborted();
      report(check);
    }
  };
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
