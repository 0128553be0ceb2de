import { pathsFor } from "../config/paths.ts";
import { ensureUninstalled } from "../setup/units/install.ts";
import { commandLine } from "./arguments.ts";
import { startProcess } from "./context.ts";
import { print } from "./terminal.ts";

export async function main(argv: string[]): Promise<number> {
  commandLine("uninstall").parse(argv, { from: "user" });
  const removed = await ensureUninstalled(process.env, startProcess().signal);
  print(removed.length > 0 ? `Stopped and removed ${removed.join(", ")}.` : "No units are installed.");
  print(`The config is kept, and so is the data in ${pathsFor(process.env).state}.`);
  return 0;
}
