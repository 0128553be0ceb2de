import { lstatSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Config } from "../../config/config.ts";
import { pathsFor } from "../../config/paths.ts";
import { writeAtomically } from "../../system/files.ts";
import type { Environment } from "../../system/program.ts";
import type { Secrets } from "../../system/secrets.ts";
import { describeError, UserError } from "../../system/user-error.ts";
import { type Check, ok } from "../check.ts";
import { DAEMON, RUN, TARGET, TIMERS, UNITS, type UnitName, type Units } from "./render-units.ts";
import { checkShellOnly } from "./shell-only.ts";
import { checkLingering, readManagerEnvironment, systemctlFor } from "./systemctl.ts";
import { makeUnits, readInstalled, readService, readServiceEnvironment, unitFolder } from "./unit-files.ts";

interface Installation {
  config: Config;
  daemon: boolean;
  env: Environment;
  secrets: Secrets;
  signal: AbortSignal;
}

/** Writes, enables and starts the units, then looks for what would keep them from working. A run at work goes on. */
export async function ensureInstalled({ config, daemon, env, secrets, signal }: Installation): Promise<Check[]> {
  const paths = pathsFor(env);
  const units = makeUnits(config, env);
  const systemctl = systemctlFor(env, signal);
  // Asked first, so that nothing is written where there is no manager.
  const manager = await readManagerEnvironment(systemctl);
  const changed = writeUnits(unitFolder(paths), units);
  const [wanted, unwanted]: [readonly UnitName[], readonly UnitName[]] = daemon
    ? [[DAEMON], TIMERS]
    : [TIMERS, [DAEMON]];
  await systemctl("daemon-reload");
  await systemctl("disable", "--now", ...unwanted);
  await systemctl("enable", TARGET, ...wanted);
  const outdated = wanted.filter((name) => changed.includes(name));
  if (outdated.length > 0) await systemctl("try-restart", ...outdated);
  await systemctl("start", TARGET, ...wanted);

  const service = readServiceEnvironment(readService(paths, daemon ? DAEMON : RUN), manager);
  return [
    ok("Units", `${wanted.join(" and ")} enabled and started, from ${unitFolder(paths)}`),
    await checkLingering(env, signal),
    ...(await checkShellOnly(config, { shell: env, service }, secrets)),
  ];
}

/** Returns the units that were new or different. */
export function writeUnits(folder: string, units: Units): UnitName[] {
  try {
    const foreign = UNITS.find(
      (name) => lstatSync(join(folder, name), { throwIfNoEntry: false }) && !readInstalled(folder, name),
    );
    if (foreign) {
      throw new UserError(`${join(folder, foreign)} exists, and ralph did not write it.`, {
        hint: `Move it away. If it is masked, run: systemctl --user unmask ${foreign}`,
      });
    }
    const changed = UNITS.filter((name) => readInstalled(folder, name) !== units[name]);
    for (const name of changed) writeAtomically(join(folder, name), units[name]);
    return changed;
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError(`The units cannot be written to ${folder} (${describeError(error)}).`, {
      hint: "It must be a folder that you can write to.",
    });
  }
}

/** Stops and removes the units that ralph wrote, and returns their names. The config and the state stay. */
export async function ensureUninstalled(env: Environment, signal: AbortSignal): Promise<UnitName[]> {
  const folder = unitFolder(pathsFor(env));
  const installed = UNITS.filter((name) => readInstalled(folder, name));
  if (installed.length === 0) return [];
  const systemctl = systemctlFor(env, signal);
  await systemctl("stop", ...installed);
  await systemctl("disable", ...installed);
  for (const name of installed) rmSync(join(folder, name));
  await systemctl("daemon-reload");
  // A unit that had failed would stay in the list. This is refused for those that had not.
  await systemctl("reset-failed", ...installed).catch(() => undefined);
  return installed;
}
