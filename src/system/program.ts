import { accessSync, constants, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";

/** Variables by name. Only cli/ reads the real ones; everything else is handed them. */
export type Environment = Readonly<Record<string, string | undefined>>;

/** A program about to be started. `env` is its whole environment: nothing is inherited. */
export interface Program {
  command: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
}

const PROXIES = ["http_proxy", "https_proxy", "all_proxy", "no_proxy"];
export const PROXY_VARIABLES: readonly string[] = [...PROXIES, ...PROXIES.map((name) => name.toUpperCase())];

/** The absolute path of an executable, looked up as a shell would, or null. */
export function findProgram(command: string, path: string | undefined): string | null {
  const folders = (path ?? "").split(delimiter).filter(Boolean);
  const candidates = command.includes("/") ? [resolve(command)] : folders.map((folder) => resolve(folder, command));
  return candidates.find(isExecutable) ?? null;
}

/** The named variables that are set; by default, all of them. */
export function pickVariables(env: Environment, names: readonly string[] = Object.keys(env)): Record<string, string> {
  return Object.fromEntries(names.flatMap((name) => (env[name] === undefined ? [] : [[name, env[name]]])));
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
