import { formatReference } from "../config/repo-name.ts";
import { explain } from "../status/why.ts";
import { renderName } from "../text/plain-text.ts";
import { commandLine, requireReference } from "./arguments.ts";
import { configSource, startProcess, withConfig } from "./context.ts";
import { print, printJson } from "./terminal.ts";

export async function main(argv: string[]): Promise<number> {
  const command = commandLine("why")
    .argument("<issue>", "owner/repo#N, or the URL of an issue or a pull request")
    .option("--json", "print the answer as JSON")
    .parse(argv, { from: "user" });
  const flags = command.opts<{ config?: string; json?: boolean }>();
  const about = requireReference(command.args[0] ?? "");
  const base = startProcess("exit");
  const listed = withConfig(base, configSource(command));
  // As for `ralph run`, a repo on the command line needs no config.
  const answer = await explain(
    about,
    listed.config.repos.length > 0 ? listed : withConfig(base, configSource(command, [about.repo])),
  );
  const { title, detail } = answer;
  if (flags.json) printJson(answer);
  else print(`${title === null ? formatReference(answer) : renderName({ ...answer, title })}\n${detail}`);
  return 0;
}
