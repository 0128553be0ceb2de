import { COMMANDS } from "./commands.ts";

/** `--config FILE` may come before the command's name. */
function splitCommand(argv: string[]): [name: string, rest: string[]] {
  const skipped = argv[0] === "--config" ? 2 : argv[0]?.startsWith("--config=") ? 1 : 0;
  return [argv[skipped] ?? "", [...argv.slice(0, skipped), ...argv.slice(skipped + 1)]];
}

async function main(argv: string[]): Promise<number> {
  const [name, rest] = splitCommand(argv);
  const command = COMMANDS.get(name);
  // `ralph … | head` closes the pipe early, which is no failure. The quickest commands never open these streams.
  if (name !== "hook" && rest[0] !== "--bar")
    for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  try {
    return await (command ? (await command.load()).main(rest) : (await import("./overview.ts")).main(argv));
  } catch (error) {
    return (await import("./failure.ts")).reportFailure(error);
  }
}

// Node ends with 0 when nothing is left to wait for, even if the command never finished.
process.on("beforeExit", () => {
  process.exitCode ??= 1;
});
void main(process.argv.slice(2)).then((code) => {
  process.exitCode = code;
});
