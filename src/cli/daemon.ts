import { setFlagsFromString } from "node:v8";
import { commandLine } from "./arguments.ts";

/** V8 trades memory for speed, which a process that mostly waits has no use for. These halve its size. */
const FRUGAL_V8 = ["--semi-space-growth-factor=1", "--heap-growing-percent=20"];

export async function main(argv: string[]): Promise<number> {
  const command = commandLine("daemon")
    .argument("[repos...]", "owner/repo, in place of the config's list")
    .parse(argv, { from: "user" });
  for (const flag of FRUGAL_V8) setFlagsFromString(flag);
  // Only now, because loading them is enough to make the heap grow for good.
  const { runDaemon } = await import("../run/daemon/daemon.ts");
  const { alertingOnFailure, configSource, startProcess, withConfig } = await import("./context.ts");
  const { restart, stopWithParent } = await import("./restart.ts");
  const [base, source] = [startProcess(), configSource(command, command.args)];
  stopWithParent();
  const ending = await alertingOnFailure(source, base, () => {
    const context = withConfig(base, source);
    // By name, so that a file which has gone is an error, and not a config of defaults.
    return runDaemon(
      context,
      () => withConfig(base, { ...source, file: context.config.file ?? undefined }).config,
      process.argv[1] ?? "",
    );
  });
  return ending === "upgraded" ? restart(base.signal) : 130;
}
