import { runCommandLine } from "./run-command-line.ts";

// `ralph … | head` closes the pipe early, which is no failure.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
void runCommandLine(process.argv.slice(2));
