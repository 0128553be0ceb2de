// `ralph pause`, and the commands that end or sharpen a pause: `resume`, `toggle` and `stop`.

import { parseDuration } from "../config/duration.ts";
import { type Paths, pathsFor } from "../config/paths.ts";
import { pause, resume, stop, toggle } from "../status/steer.ts";
import { openStore } from "../store/database.ts";
import type { Store } from "../store/records.ts";
import { UserError } from "../system/user-error.ts";
import { commandLine } from "./arguments.ts";
import type { CommandModule } from "./run-command.ts";
import { print } from "./terminal.ts";

const LONGEST_MS = 365 * 86_400_000;

export async function main(argv: string[]): Promise<number> {
  const flags = commandLine("pause")
    .option("--for <duration>", "resume by itself after this long, such as 2h")
    .parse(argv, { from: "user" })
    .opts<{ for?: string }>();
  const forMs = flags.for === undefined ? null : lengthOf(flags.for);
  return steer((store, paths, now) => pause(store, paths, now, forMs));
}

export function commandWithoutFlags(name: "resume" | "toggle" | "stop"): CommandModule {
  return {
    async main(argv) {
      commandLine(name).parse(argv, { from: "user" });
      return steer({ resume, toggle, stop }[name]);
    },
  };
}

async function steer(action: (store: Store, paths: Paths, now: number) => string | Promise<string>): Promise<number> {
  const [paths, now] = [pathsFor(process.env), Date.now()];
  const store = openStore(paths, now);
  print(await action(store, paths, now));
  store.close();
  return 0;
}

function lengthOf(text: string): number {
  const ms = parseDuration(text);
  if (ms && ms <= LONGEST_MS) return ms;
  throw new UserError(`--for is ${JSON.stringify(text)}, but must be a duration with its unit, of up to a year.`, {
    hint: "For two hours, run: ralph pause --for 2h",
  });
}
