import { pathsFor } from "../config/paths.ts";
import { toggle } from "../status/steer.ts";
import { openStore } from "../store/database.ts";
import { commandLine } from "./arguments.ts";
import { print } from "./terminal.ts";

export async function main(argv: string[]): Promise<number> {
  commandLine("toggle").parse(argv, { from: "user" });
  const [paths, now] = [pathsFor(process.env), Date.now()];
  print(toggle(openStore(paths, now), paths, now));
  return 0;
}
