import { existsSync } from "node:fs";
import type { Config } from "../../config/config.ts";
import { pathsFor } from "../../config/paths.ts";
import { type Environment, findProgram, pickVariables } from "../../system/program.ts";
import { runProgram } from "../../system/run-program.ts";
import type { Secrets } from "../../system/secrets.ts";
import { oneLine } from "../../text/plain-text.ts";
import { type Check, fail, failure, ok, warn } from "../check.ts";
import { parseService } from "../units/parse-service.ts";
import { DAEMON, RUN, TARGET, TIMERS, type Units } from "../units/render-units.ts";
import { checkShellOnly, listLostPrograms } from "../units/shell-only.ts";
import {
  checkLingering,
  readManagerEnvironment,
  readUnitState,
  type Systemctl,
  systemctlFor,
} from "../units/systemctl.ts";
import { makeUnits, readInstalled, readService, readServiceEnvironment, unitFolder } from "../units/unit-files.ts";

interface UnitFindings {
  checks: Check[];
  /** What the other checks are to run under: the service's environment, or without one the shell's. */
  env: Environment;
}

export async function checkUnits(
  config: Config,
  shell: Environment,
  secrets: Secrets,
  signal: AbortSignal,
): Promise<UnitFindings> {
  const paths = pathsFor(shell);
  const inShell = (check: Check): UnitFindings => ({ checks: [check], env: shell });
  if (!readInstalled(unitFolder(paths), RUN)) {
    const fix = findProgram("systemctl", shell.PATH) ? "Run: ralph install" : "Keep this running: ralph daemon";
    return inShell(warn("Units", "not installed, so systemd does not start ralph.", fix));
  }
  const systemctl = systemctlFor(shell, signal);
  try {
    const daemon = (await readUnitState(systemctl, DAEMON)).enabled;
    const again = `Run: ralph install${daemon ? " --daemon" : ""}`;
    const unit = readService(paths, daemon ? DAEMON : RUN);
    if (!config.file || !unit.command.includes(config.file)) {
      return inShell(warn("Units", `they use another config: ${unit.command.at(-1)}`, again));
    }
    const service = readServiceEnvironment(unit, await readManagerEnvironment(systemctl));
    const lost = listLostPrograms(config, { shell, service });
    const checks = [
      await checkStates(systemctl, daemon, again),
      await checkCommand(unit.command, service, again, signal),
      ...checkCurrent(makeUnits(config, shell), unitFolder(paths), again),
      lost.length > 0
        ? fail("Service's PATH", `your shell finds ${lost.join(", ")}, and the service does not.`, again)
        : ok("Service's PATH", "it lacks nothing; the checks below use the service's environment"),
      await checkLingering(shell, signal),
      ...(await checkShellOnly(config, { shell, service }, secrets)),
    ];
    return { checks, env: service };
  } catch (error) {
    return inShell(failure("Units", error, "Run: ralph install"));
  }
}

async function checkStates(systemctl: Systemctl, daemon: boolean, again: string): Promise<Check> {
  const names = [TARGET, ...(daemon ? [DAEMON] : TIMERS)];
  const journal = `For the cause, run: journalctl --user -e -u ${daemon ? DAEMON : RUN}`;
  for (const name of names) {
    const { enabled, active } = await readUnitState(systemctl, name);
    if (!enabled) return warn("Units", `${name} is not enabled.`, again);
    if (!active && name === DAEMON) return fail("Units", `${name} is not running.`, journal);
    if (!active) return warn("Units", `${name} is stopped.`, `Run: systemctl --user start ${name}`);
  }
  if (!daemon && (await readUnitState(systemctl, RUN)).failed) return warn("Units", "the last run failed.", journal);
  return ok("Units", `${names.join(", ")} enabled and active`);
}

/** A version manager removes the old Node, and the old ralph with it, when Node is upgraded. */
async function checkCommand(
  command: string[],
  service: Environment,
  again: string,
  signal: AbortSignal,
): Promise<Check> {
  const name = "Service's command";
  const [node = "", script = ""] = command;
  const gone = [node, script].find((path) => !existsSync(path));
  if (gone !== undefined) return fail(name, `${gone} no longer exists, as happens when Node is upgraded.`, again);
  const env = pickVariables(service);
  const program = { command: node, args: [script, "--version"], cwd: "/", env };
  const { code, description } = await runProgram(program, { timeoutMs: 120_000, signal });
  return code === 0 ? ok(name, `${node} ${script}`) : fail(name, `${node} ${oneLine(description)}`, again);
}

/** The variables are left out of the comparison, since they differ from one shell to the next. */
function* checkCurrent(wanted: Units, folder: string, again: string): Generator<Check> {
  const commandOf = (text: string | null): string => parseService(text ?? "", "").command.join("\n");
  if (TIMERS.some((name) => readInstalled(folder, name) !== wanted[name])) {
    yield warn("Timers", "they do not match the config's schedule.", again);
  }
  if (commandOf(readInstalled(folder, RUN)) !== commandOf(wanted[RUN])) {
    yield warn("Service's version", "it runs another Node or another copy of ralph than this shell does.", again);
  }
}
