import { join, resolve } from "node:path";
import { hasFailure, renderCheck } from "../setup/check.ts";
import { ensureInstalled, writeUnits } from "../setup/units/install.ts";
import { makeUnits } from "../setup/units/unit-files.ts";
import { commandLine } from "./arguments.ts";
import { configSource, startProcess, withConfig } from "./context.ts";
import { hasColour, print, secrets } from "./terminal.ts";

export async function main(argv: string[]): Promise<number> {
  const command = commandLine("install")
    .option("--daemon", "enable the long-lived service in place of the timers")
    .option("--print <dir>", "only write the units, into this folder")
    .parse(argv, { from: "user" });
  const flags = command.opts<{ daemon?: boolean; print?: string }>();
  const { config, env, signal } = withConfig(startProcess(), configSource(command));
  if (flags.print !== undefined) {
    const [folder, units] = [resolve(flags.print), makeUnits(config, env)];
    writeUnits(folder, units);
    for (const name of Object.keys(units)) print(join(folder, name));
    return 0;
  }

  const checks = await ensureInstalled({ config, daemon: flags.daemon === true, env, secrets, signal });
  for (const check of checks) print(renderCheck(check, hasColour(process.stdout)));
  if (hasFailure(checks)) return 1;
  print("Watch it with: ralph status\nStop it with:  systemctl --user stop ralph.target");
  return 0;
}
