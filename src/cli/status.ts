import { pathsFor } from "../config/paths.ts";
import { readState } from "../status/read-state.ts";
import { type Bar, renderBar, renderBrokenBar } from "../status/render-bar.ts";
import { openExistingStore } from "../store/database.ts";
import { describeError } from "../system/user-error.ts";
import { print, printDirectly, printJson } from "./terminal.ts";

/** A bar asks many times a minute, so `--bar` alone is answered without loading the parser or anything else. */
export async function main(argv: string[]): Promise<number> {
  const flags = argv.length === 1 && argv[0] === "--bar" ? { bar: true } : await parseFlags(argv);
  if (flags.bar) printDirectly(JSON.stringify(readBar()));
  else await showStatus(flags);
  return 0;
}

interface Flags {
  json?: boolean;
  bar?: boolean;
}

async function parseFlags(argv: string[]): Promise<Flags> {
  const { commandLine } = await import("./arguments.ts");
  const command = commandLine("status");
  return command
    .option("--json", "print the status as JSON")
    .addOption(command.createOption("--bar", "print one line for Waybar or Omarchy").conflicts("json"))
    .parse(argv, { from: "user" })
    .opts<Flags>();
}

function readBar(): Bar {
  const [paths, now] = [pathsFor(process.env), Date.now()];
  try {
    return renderBar(readState(openExistingStore(paths, now), paths, now));
  } catch (error) {
    return renderBrokenBar(describeError(error));
  }
}

async function showStatus({ json }: Flags): Promise<void> {
  const { readStatus } = await import("../status/read-status.ts");
  const { renderStatus, renderStatusJson } = await import("../status/render-status.ts");
  const [paths, now] = [pathsFor(process.env), Date.now()];
  const status = readStatus(openExistingStore(paths, now), paths, now);
  if (json) printJson(renderStatusJson(status));
  else print(renderStatus(status));
}
