import { COMMANDS } from "./commands.ts";
import { runAsProcess } from "./run-command.ts";

const argv = process.argv.slice(2);
// `--config FILE` may come before the command's name.
const at = argv[0] === "--config" ? 2 : argv[0]?.startsWith("--config=") ? 1 : 0;
const command = COMMANDS.get(argv[at] ?? "");

// `ralph … | head` closes the pipe early, which is no failure.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
void (command ? runAsProcess(command.load, argv.toSpliced(at, 1)) : runAsProcess(() => import("./overview.ts"), argv));
