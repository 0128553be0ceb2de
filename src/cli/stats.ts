import { parseDuration } from "../config/duration.ts";
import { loadConfig } from "../config/load-config.ts";
import { pathsFor } from "../config/paths.ts";
import { connect } from "../github/connections.ts";
import { readStats } from "../report/stats/read-stats.ts";
import { renderStats } from "../report/stats/render-stats.ts";
import { openExistingStore } from "../store/database.ts";
import { UserError } from "../system/user-error.ts";
import { oneLine } from "../text/plain-text.ts";
import { commandLine } from "./arguments.ts";
import { stderrLog, watchForShutdown } from "./context.ts";
import { print, printJson, secrets } from "./terminal.ts";

export async function main(argv: string[]): Promise<number> {
  const command = commandLine("stats")
    .argument("[repos...]", "owner/repo, in place of the config's list")
    .option("--since <duration>", "how far back to look", "7d")
    .option("--json", "print the figures as JSON")
    .parse(argv, { from: "user" });
  const flags = command.opts<{ config?: string; since: string; json?: boolean }>();
  const period = parseDuration(flags.since);
  if (!period) {
    throw new UserError(`--since is ${JSON.stringify(flags.since)}, but must be a length of time.`, {
      hint: "For the last 30 days, write: --since 30d",
    });
  }
  const { env } = process;
  const config = loadConfig({ file: flags.config, repos: command.args, env, cwd: process.cwd() });
  const log = stderrLog();
  const { signal } = watchForShutdown(log);
  const connections = await connect({ config, env, secrets, log, now: Date.now, signal });
  const now = Date.now();
  const since = Math.max(0, now - period);
  const store = openExistingStore(pathsFor(env), now);
  try {
    const { stats, failures } = await readStats({ config, connections, store }, { since, now });
    for (const { repo, error } of failures) log.error(`${repo} is not counted. ${error}`);
    if (flags.json) printJson({ since: new Date(since).toISOString(), ...stats, failures });
    else if (stats.repos.length > 0) print(renderStats(stats, oneLine(flags.since)));
    return failures.length > 0 ? 1 : 0;
  } catch (error) {
    if (signal.aborted) return 130;
    throw error;
  }
}
