import { pathsFor } from "../config/paths.ts";
import { followLogs, showLog } from "../status/logs.ts";
import { commandLine, requireReference } from "./arguments.ts";
import { print } from "./terminal.ts";

export async function main(argv: string[]): Promise<number> {
  const command = commandLine("logs")
    .argument("[issue]", "owner/repo#N, or the URL of an issue or a pull request")
    .option("-f, --follow", "go on printing, through this attempt and those after it")
    .parse(argv, { from: "user" });
  const [named] = command.args;
  const about = named === undefined ? null : requireReference(named);
  const request = { paths: pathsFor(process.env), about, now: Date.now, print };
  if (!command.opts<{ follow?: boolean }>().follow) {
    await showLog(request);
    return 0;
  }
  const end = new AbortController();
  process.once("SIGINT", () => end.abort(130));
  // `ralph logs -f | head` has seen enough.
  process.stdout.once("error", () => end.abort(0));
  await followLogs(request, end.signal);
  return end.signal.reason;
}
