import { parseDuration } from "../config/duration.ts";
import { pathsFor } from "../config/paths.ts";
import { pause } from "../status/steer.ts";
import { openStore } from "../store/database.ts";
import { UserError } from "../system/user-error.ts";
import { commandLine } from "./arguments.ts";
import { print } from "./terminal.ts";

const LONGEST_MS = 365 * 86_400_000;

export async function main(argv: string[]): Promise<number> {
  const flags = commandLine("pause")
    .option("--for <duration>", "resume by itself after this long, such as 2h")
    .parse(argv, { from: "user" })
    .opts<{ for?: string }>();
  const forMs = flags.for === undefined ? null : lengthOf(flags.for);
  const [paths, now] = [pathsFor(process.env), Date.now()];
  print(pause(openStore(paths, now), paths, now, forMs));
  return 0;
}

function lengthOf(text: string): number {
  const ms = parseDuration(text);
  if (ms && ms <= LONGEST_MS) return ms;
  throw new UserError(`--for is ${JSON.stringify(text)}, but must be a duration with its unit, of up to a year.`, {
    hint: "For two hours, run: ralph pause --for 2h",
  });
}
