import { existsSync, statSync } from "node:fs";
import { nearestName } from "../config/nearest-name.ts";
import { looksLikePath } from "../loop/read-source.ts";
import { packageVersion } from "../system/package-files.ts";
import { UserError } from "../system/user-error.ts";
import { COMMANDS } from "./commands.ts";

/** `ralph` without one of its commands. */
export async function main(argv: string[]): Promise<number> {
  const [first, second] = argv;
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
  // Options may come first, as in `ralph -m 5 ./task.md`. Only their parser can tell a value from the task.
  const hasOptionsFirst = first.startsWith("-") && argv.some(isTask);
  const word = hasOptionsFirst ? (await import("./loop-flags.ts")).parseLoopFlags(argv).argument : first;
  if (word === undefined || (hasOptionsFirst && word === "-") || isTask(word))
    return (await import("./loop.ts")).main(argv);
  const nearest = nearestName(word, COMMANDS.keys(), 2);
  throw new UserError(`${JSON.stringify(word)} is not a ralph command.`, {
    hint: nearest
      ? `Did you mean: ralph ${nearest}`
      : 'Did you mean to start a loop? Run: ralph loop "your prompt". For the commands, run: ralph --help',
  });
}

/** A single word is never a prompt here: a mistyped command would start an agent. */
function isTask(argument: string): boolean {
  if (/^-+[^\s-]/.test(argument)) return false;
  return /\S\s+\S/.test(argument) || looksLikePath(argument) || (existsSync(argument) && statSync(argument).isFile());
}

function renderOverview(): string {
  const rows = [...COMMANDS].map(([name, { summary }]) => `  ${name.padEnd(11)}${summary}`);
  return [
    "Usage: ralph <command> [options]",
    '       ralph <./task.md | "a prompt"> [options]    short for ralph loop',
    "",
    ...rows,
    "",
    "For a command's options: ralph <command> --help",
    "",
  ].join("\n");
}
