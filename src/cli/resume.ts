import { pathsFor } from "../config/paths.ts";
import { resume } from "../status/steer.ts";
import { openStore } from "../store/database.ts";
import { commandLine } from "./arguments.ts";
import { print } from "./terminal.ts";

export async function main(argv: string[]): Promise<number> {
  commandLine("resume").parse(argv, { from: "user" });
  const [paths, now] = [pathsFor(process.env), Date.now()];
  print(resume(openStore(paths, now), now));
  return 0;
}
