import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { agentEnvironment, HEADLESS_VARIABLES } from "../agent/claude/invocation.ts";
import type { Login } from "../agent/claude/login.ts";
import { pathsFor } from "../config/paths.ts";
import { configVariables } from "../git/environment.ts";
import { findGit } from "../git/installation.ts";
import { type Git, gitRunner, splitLines, splitNul } from "../git/run-git.ts";
import { type Command, confineIn, describeSandbox } from "../sandbox/sandbox.ts";
import type { Environment, Program } from "../system/program.ts";
import { pickVariables } from "../system/program.ts";
import type { Host } from "./core/options.ts";
import { loopFolders } from "./core/options.ts";
import type { Checkout } from "./core/task.ts";

/** How a loop starts its programs: as they are, or inside a sandbox. */
export interface Launcher {
  agent(args: string[]): Program;
  /** A line of shell that the person wrote. */
  shell(line: string): Program;
  /** The checkout, with a `git` that is as confined as `shell`. */
  checkout: Checkout;
}

export function plainLauncher(claude: string, checkout: Checkout, host: Environment): Launcher {
  const { cwd } = checkout;
  const env = pickVariables(host, Object.keys(host));
  // The person's own timeouts win. Background tasks stay off, since nothing would wake the agent.
  const agentEnv = { ...HEADLESS_VARIABLES, ...env, CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1" };
  return {
    checkout,
    agent: (args) => ({ command: claude, args, cwd, env: agentEnv }),
    shell: (line) => ({ command: "/bin/sh", args: ["-c", line], cwd, env }),
  };
}

const CLAUDE_SETTINGS = ["settings.json", "CLAUDE.md", "rules", "skills", "agents", "commands", "plugins"];

/** Confines the agent, `--verify` and ralph's own git, which would otherwise run what the agent left in the checkout. */
export async function bubblewrapLauncher(
  agent: { claude: string; login: Login },
  checkout: Checkout,
  { env, config }: Pick<Host, "env" | "config">,
  signal: AbortSignal,
): Promise<Launcher> {
  const { cwd, tree } = checkout;
  const paths = pathsFor(env);
  const folders = loopFolders(env);
  const hide = [folders.history, folders.logs, config.file ?? [], config.github.token_file ?? []].flat();
  const mode = { ...config.sandbox, mode: "required" as const };
  const sandbox = describeSandbox({ config: mode, env, paths, cacheDir: folders.caches, hide });
  const repository = checkout.git ? await readRepository(checkout.git) : { read: [], write: [], env: {} };
  const confine = (folder: string, { read = [], write = [], ...command }: Command): Program =>
    confineIn(sandbox, folder, {
      ...command,
      env: { ...sandbox.env, ...repository.env, ...command.env },
      read: [...repository.read, join(paths.home, ".config/git/ignore"), ...read],
      write: [tree, ...repository.write, ...write],
    });
  const settings = CLAUDE_SETTINGS.map((name) => join(env.CLAUDE_CONFIG_DIR || join(paths.home, ".claude"), name));
  // The person's API key stays, as it does without a sandbox.
  const variables = agentEnvironment({ host: env, agent: { ...config.agent, billing: "api" }, login: agent.login });
  // Claude Code lets root skip permissions only when it is told that it is confined.
  const claude = { command: agent.claude, env: { ...variables, IS_SANDBOX: "1" }, read: settings };
  const git = gitRunner((args, extra) => confine(tree, { command: findGit(env), args, env: extra }), signal);
  return {
    agent: (args) => confine(cwd, { ...claude, args, write: agent.login.write }),
    shell: (line) => confine(cwd, { command: "/bin/sh", args: ["-c", line] }),
    checkout: { cwd, tree, git: checkout.git && git },
  };
}

async function readRepository(git: Git): Promise<{ read: string[]; write: string[]; env: Record<string, string> }> {
  const places = await git(["rev-parse", "--path-format=absolute", "--git-common-dir"]);
  const [common = ""] = splitLines(places.stdout);
  mkdirSync(join(common, "hooks"), { recursive: true });
  // The global config may hold tokens, so only these settings are taken from it.
  const wanted = "^(user\\.(name|email)|core\\.(autocrlf|excludesfile))$";
  const { stdout } = await git(["config", "-z", "--type=path", "--get-regexp", wanted], { accept: [1] });
  const settings: Record<string, string> = Object.fromEntries(splitNul(stdout).map((entry) => entry.split("\n", 2)));
  return {
    // The person's own git runs what these two hold.
    read: [join(common, "config"), join(common, "hooks"), settings["core.excludesfile"] ?? []].flat(),
    write: [common],
    env: { ...configVariables(settings), GIT_TERMINAL_PROMPT: "0", GIT_EDITOR: "true" },
  };
}
