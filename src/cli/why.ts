import { loadConfig } from "../config/load-config.ts";
import { pathsFor } from "../config/paths.ts";
import { formatReference } from "../config/repo-name.ts";
import { connect } from "../github/connections.ts";
import { renderName } from "../status/render-state.ts";
import { explain } from "../status/why.ts";
import { openStore } from "../store/database.ts";
import { commandLine, requireReference } from "./arguments.ts";
import { stderrLog } from "./context.ts";
import { print, printJson, secrets } from "./terminal.ts";

export async function main(argv: string[]): Promise<number> {
  const command = commandLine("why")
    .argument("<issue>", "owner/repo#N, or the URL of an issue or a pull request")
    .option("--json", "print the answer as JSON")
    .parse(argv, { from: "user" });
  const flags = command.opts<{ config?: string; json?: boolean }>();
  const about = requireReference(command.args[0] ?? "");
  const { env } = process;
  const { now } = Date;
  const source = { file: flags.config, env, cwd: process.cwd() };
  const listed = loadConfig(source);
  // As for `ralph run`, a repo on the command line needs no config.
  const config = listed.repos.length > 0 ? listed : loadConfig({ ...source, repos: [about.repo] });
  const paths = pathsFor(env);
  const { signal } = new AbortController();
  const options = { config, paths, env, secrets, now, signal, log: stderrLog() };
  const connections = await connect(options);
  const answer = await explain(about, { config, connections, now, store: openStore(paths, now()) }, options);
  const { title, detail } = answer;
  if (flags.json) printJson(answer);
  else print(`${title === null ? formatReference(answer) : renderName({ ...answer, title })}\n${detail}`);
  return 0;
}
