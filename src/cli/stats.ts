import { parseDuration } from "../config/duration.ts";
import { connect } from "../github/connections.ts";
import { readStats } from "../report/stats/read-stats.ts";
import { renderStats } from "../report/stats/render-stats.ts";
import { openExistingStore } from "../store/database.ts";
import { UserError } from "../system/user-error.ts";
import { oneLine } from "../text/plain-text.ts";
import { commandLine } from "./arguments.ts";
import { configSource, startProcess, unlessStopped, withConfig } from "./context.ts";
import { print, printJson } from "./terminal.ts";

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
  const context = withConfig(startProcess(), configSource(command, command.args));
  const { config, paths, log } = context;
  const connections = await connect(context);
  const now = context.now();
  const since = Math.max(0, now - period);
  const store = openExistingStore(paths, now);
  return unlessStopped(context, async () => {
    const { stats, failures } = await readStats({ config, connections, store }, { since, now });
    store?.close();
    for (const { repo, error } of failures) log.error(`${repo} is not counted. ${error}`);
    if (flags.json) printJson({ since: new Date(since).toISOString(), ...stats, failures });
    else if (stats.repos.length > 0) print(renderStats(stats, oneLine(flags.since)));
    return failures.length > 0 ? 1 : 0;
  });
}
