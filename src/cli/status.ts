import { pathsFor } from "../config/paths.ts";
import { openStoreForStatus } from "../status/read-state.ts";
import { readStatus } from "../status/read-status.ts";
import { renderStatus, renderStatusJson } from "../status/render-status.ts";
import { commandLine } from "./arguments.ts";
import { main as printBar } from "./bar.ts";
import { print, printJson } from "./terminal.ts";

export async function main(argv: string[]): Promise<number> {
  const command = commandLine("status").option("--json", "print the status as JSON");
  command.addOption(command.createOption("--bar", "print one line for Waybar or Omarchy").conflicts("json"));
  const flags = command.parse(argv, { from: "user" }).opts<{ json?: boolean; bar?: boolean }>();
  if (flags.bar) return printBar();
  const [paths, now] = [pathsFor(process.env), Date.now()];
  const store = openStoreForStatus(paths, now);
  const status = readStatus(store, paths, now);
  store?.close();
  if (flags.json) printJson(renderStatusJson(status));
  else print(renderStatus(status));
  return 0;
}
