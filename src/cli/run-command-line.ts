import { COMMANDS } from "./commands.ts";
import { runAsProcess, splitCommand } from "./run-command.ts";

/** Runs the command that the arguments name, and sets the exit code. */
export function runCommandLine(argv: string[]): Promise<void> {
  const { name, rest } = splitCommand(argv);
  const command = COMMANDS.get(name);
  return command ? runAsProcess(command.load, rest) : runAsProcess(() => import("./overview.ts"), argv);
}
