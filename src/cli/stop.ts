import { pathsFor } from "../config/paths.ts";
import { stop } from "../status/steer.ts";
import { openStore } from "../store/database.ts";
import { commandLine } from "./arguments.ts";
import { print } from "./terminal.ts";

export async function main(argv: string[]): Promise<number> {
  commandLine("stop").parse(argv, { from: "user" });
  const [paths, now] = [pathsFor(process.env), Date.now()];
  print(await stop(openStore(paths, now), paths));
  return 0;
}
