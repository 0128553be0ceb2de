import { loadConfig } from "../config/load-config.ts";
import { pathsFor } from "../config/paths.ts";
import { runDaemon } from "../night/daemon.ts";
import { commandLine } from "./arguments.ts";
import { stderrLog } from "./logging.ts";
import { watchForShutdown } from "./shutdown.ts";
import { secrets } from "./terminal.ts";

export async function main(argv: string[]): Promise<number> {
  const command = commandLine("daemon")
    .argument("[repos...]", "owner/repo, in place of the config's list")
    .parse(argv, { from: "user" });
  const { env } = process;
  const source = { repos: command.args, env, cwd: process.cwd() };
  const config = loadConfig({ ...source, file: command.opts<{ config?: string }>().config });
  const log = stderrLog();
  await runDaemon(
    { config, paths: pathsFor(env), env, secrets, log, now: Date.now, skipWaits: false, ...watchForShutdown(log) },
    // By name, so that a file which has gone is an error, and not a config of defaults.
    () => loadConfig({ ...source, file: config.file ?? undefined }),
  );
  return 130;
}
