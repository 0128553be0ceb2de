import { pathsFor } from "../config/paths.ts";
import { findGit } from "../git/installation.ts";
import { gitRunner } from "../git/run-git.ts";
import { prepareCheckoutPolicy } from "../sandbox/checkout-policy.ts";
import type { FoundSandbox } from "../sandbox/find-sandbox.ts";
import { sandboxPolicy } from "../sandbox/policy.ts";
import { type Command, openSandbox } from "../sandbox/sandbox.ts";
import { type Program, pickVariables } from "../system/program.ts";
import { type Host, loopFolders } from "./core/options.ts";
import type { Checkout } from "./core/task.ts";

/** How a loop starts its programs: as they are, or inside a sandbox. */
export interface Launcher {
  /** Whether that is ralph's own sandbox. Docker's confines the agent by itself. */
  isConfined: boolean;
  agent(command: Omit<Command, "cwd">): Program;
  /** A line of shell that the person wrote. */
  shell(line: string): Program;
  /** The checkout, with a `git` that is as confined as `shell`. */
  checkout: Checkout;
  close(): Promise<void>;
}

export async function openLauncher(
  checkout: Checkout,
  found: FoundSandbox | null,
  host: Host,
  signal: AbortSignal,
): Promise<Launcher> {
  if (found?.kind === "bubblewrap") return openConfined(checkout, host, signal);
  const { cwd } = checkout;
  return {
    checkout,
    isConfined: false,
    agent: ({ command, args, env = {} }) => ({
      command: found?.command ?? command,
      args: [...(found?.args ?? []), ...args],
      cwd,
      env,
    }),
    shell: (line) => ({
      command: "/bin/sh",
      args: ["-c", line],
      cwd,
      env: { ...pickVariables(host.env), ...host.config.agent.env },
    }),
    async close() {},
  };
}

/** Confines the agent, `--verify` and ralph's own git, which would otherwise run what the agent left in the checkout. */
async function openConfined(
  { cwd, tree, git }: Checkout,
  { env, config }: Host,
  signal: AbortSignal,
): Promise<Launcher> {
  const folders = loopFolders(env);
  const hide = [folders.history, folders.logs, config.file ?? [], config.github.token_file ?? []].flat();
  const settings = { ...config.sandbox, mode: "required" as const };
  const base = sandboxPolicy({ config: settings, env, paths: pathsFor(env), cacheDir: folders.caches, hide });
  const { wrap, close } = openSandbox(await prepareCheckoutPolicy(base, tree, git));
  const confinedGit = gitRunner((args, extra) => wrap({ command: findGit(env), args, cwd: tree, env: extra }), signal);
  return {
    close,
    isConfined: true,
    agent: (command) => wrap({ ...command, cwd }),
    shell: (line) => wrap({ command: "/bin/sh", args: ["-c", line], cwd }),
    checkout: { cwd, tree, git: git && confinedGit },
  };
}
