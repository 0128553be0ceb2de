import { COMMANDS } from "./commands.ts";
import { runAsProcess, splitCommand } from "./run-command.ts";

const argv = process.argv.slice(2);
const { name, rest } = splitCommand(argv);
const command = COMMANDS.get(name);

// `ralph … | head` closes the pipe early, which is no failure.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
void (command ? runAsProcess(command.load, rest) : runAsProcess(() => import("./overview.ts"), argv));
