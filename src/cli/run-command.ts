/** `main` takes the arguments after the command's name, and returns the exit code. */
export interface CommandModule {
  main(argv: string[]): Promise<number>;
}

/** Runs a command as the whole of this process, and sets the exit code. */
export async function runAsProcess(load: () => Promise<CommandModule>, argv: string[]): Promise<void> {
  // Node ends with 0 when nothing is left to wait for, even if the command never finished.
  process.on("beforeExit", () => {
    process.exitCode ??= 1;
  });
  try {
    process.exitCode = await (await load()).main(argv);
  } catch (error) {
    process.exitCode = (await import("./failure.ts")).reportFailure(error);
  }
}

/** `--config FILE` may come before a command's name. */
export function splitCommand(argv: string[]): { name: string; rest: string[] } {
  const at = argv[0] === "--config" ? 2 : argv[0]?.startsWith("--config=") ? 1 : 0;
  return { name: argv[at] ?? "", rest: argv.toSpliced(at, 1) };
}
