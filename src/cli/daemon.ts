import { setFlagsFromString } from "node:v8";
import { pathsFor } from "../config/paths.ts";
import { commandLine } from "./arguments.ts";
import { stderrLog, watchForShutdown } from "./context.ts";
import { secrets } from "./terminal.ts";

/** V8 trades memory for speed, which a process that mostly waits has no use for. These halve its size. */
const FRUGAL_V8 = ["--semi-space-growth-factor=1", "--heap-growing-percent=20", "--liftoff-only"];

export async function main(argv: string[]): Promise<number> {
  const command = commandLine("daemon")
    .argument("[repos...]", "owner/repo, in place of the config's list")
    .parse(argv, { from: "user" });
  for (const flag of FRUGAL_V8) setFlagsFromString(flag);
  // Only now, because loading them is enough to make the heap grow for good.
  const { loadConfig } = await import("../config/load-config.ts");
  const { runDaemon } = await import("../run/daemon/daemon.ts");
  const { alertingOnFailure } = await import("./context.ts");
  const { env } = process;
  const source = { file: command.opts<{ config?: string }>().config, repos: command.args, env, cwd: process.cwd() };
  const log = stderrLog();
  const base = { paths: pathsFor(env), env, secrets, log, now: Date.now, skipWaits: false, ...watchForShutdown(log) };
  await alertingOnFailure(source, base, () => {
    const config = loadConfig(source);
    // By name, so that a file which has gone is an error, and not a config of defaults.
    return runDaemon({ ...base, config }, () => loadConfig({ ...source, file: config.file ?? undefined }));
  });
  return 130;
}
