import { loopFolders } from "../loop/core/options.ts";
import { listHistory, readHistory } from "../loop/history/read-history.ts";
import { renderHistory, renderHistoryList } from "../loop/history/render-history.ts";
import { oneLine } from "../text/plain-text.ts";
import { commandLine } from "./arguments.ts";
import { print, printJson } from "./terminal.ts";

export async function main(argv: string[]): Promise<number> {
  const command = commandLine("history")
    .argument("[id]", "a loop's id, or the start or end of one")
    .option("--json", "print the history as JSON")
    .parse(argv, { from: "user" });
  const { json } = command.opts<{ json?: boolean }>();
  const [id] = command.args;
  const folder = loopFolders(process.env).history;
  if (id !== undefined) {
    const loop = readHistory(folder, id);
    if (json) printJson(loop);
    else print(renderHistory(loop));
    return 0;
  }
  const { loops, unreadable } = listHistory(folder);
  for (const file of unreadable) process.stderr.write(`Skipped ${oneLine(file)}: it is not a loop's history.\n`);
  if (json) printJson(loops);
  else print(renderHistoryList(loops));
  return 0;
}
