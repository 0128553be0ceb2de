import leven from "leven";
import { packageVersion } from "../process/package-files.ts";
import { UserError } from "../process/user-error.ts";
import { COMMANDS } from "./commands.ts";

/** `ralph` without one of its commands. */
export async function main([first, second]: string[]): Promise<number> {
  if (first === "--version" || first === "-V") {
    process.stdout.write(`${packageVersion()}\n`);
    return 0;
  }
  if (first === undefined || ["help", "--help", "-h"].includes(first)) {
    const command = COMMANDS.get(second ?? "");
    if (command) return (await command.load()).main(["--help"]);
    process.stdout.write(renderOverview());
    return 0;
  }
  const nearest = [...COMMANDS.keys()].find((name) => leven(name, first.toLowerCase()) <= 2);
  throw new UserError(`${JSON.stringify(first)} is not a ralph command.`, {
    hint: nearest ? `Did you mean: ralph ${nearest}` : "For the list, run: ralph --help",
  });
}

function renderOverview(): string {
  const rows = [...COMMANDS].map(([name, { summary }]) => `  ${name.padEnd(11)}${summary}`);
  return [
    "Usage: ralph <command> [options]",
    "",
    ...rows,
    "",
    "For a command's options: ralph <command> --help",
    "",
  ].join("\n");
}
