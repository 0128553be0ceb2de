import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import type { Environment } from "../system/program.ts";

/** Where ralph keeps things. Everything but `home` and `configFile` is inside `state`. */
export interface Paths {
  home: string;
  configFile: string;
  state: string;
  database: string;
  lock: string;
  mirrors: string;
  workspaces: string;
  packageCaches: string;
  /** For each repo, a file with the hosts that its `setup` has reached. */
  learnedHosts: string;
  logs: string;
  /** The CLAUDE_CONFIG_DIR of ralph's own Claude login, if it was given one. */
  claudeLogin: string;
}

export function pathsFor(env: Environment): Paths {
  const home = env.HOME || homedir();
  const xdg = (value: string | undefined, fallback: string): string =>
    join(value && isAbsolute(value) ? value : join(home, fallback), "ralph");
  const state = xdg(env.XDG_STATE_HOME, ".local/state");
  return {
    home,
    configFile: join(xdg(env.XDG_CONFIG_HOME, ".config"), "config.yaml"),
    state,
    database: join(state, "ralph.db"),
    lock: join(state, "run.lock"),
    mirrors: join(state, "mirrors"),
    workspaces: join(state, "workspaces"),
    packageCaches: join(state, "caches"),
    learnedHosts: join(state, "hosts"),
    logs: join(state, "logs"),
    claudeLogin: join(state, "claude"),
  };
}

/** A path as a person writes it: `~` is their home, and a relative path starts at `from`. */
export function expandPath(path: string, home: string, from: string): string {
  return resolve(
    from,
    path.replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, () => home),
  );
}
