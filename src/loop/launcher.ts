import { listSecretFiles } from "../config/config.ts";
import { pathsFor } from "../config/paths.ts";
import { findGit } from "../git/installation.ts";
import { prepareCheckoutPolicy } from "../sandbox/checkout-policy.ts";
import type { Command } from "../sandbox/confine.ts";
import type { FoundSandbox } from "../sandbox/find-sandbox.ts";
import { gitInSteps } from "../sandbox/git-in-steps.ts";
import { sandboxPolicy } from "../sandbox/policy.ts";
import { renderBlockedFixes } from "../sandbox/render-blocked.ts";
import { renderSandboxRules } from "../sandbox/render-rules.ts";
import { inSandbox, type Sandbox } from "../sandbox/sandbox.ts";
import { type Program, pickVariables } from "../system/program.ts";
import type { Emit } from "./core/events.ts";
import { type Host, loopFolders } from "./core/options.ts";
import type { Checkout } from "./core/task.ts";

/** How a loop starts its programs: as they are, or inside a sandbox. */
export interface Launcher {
  /** Whether that is ralph's own sandbox. Docker's confines the agent by itself. */
  isConfined: boolean;
  isNetworkListed: boolean;
  /** What the agent must know of the sandbox. */
  rules: string[];
  /** Runs one step, which starts one program. */
  step<T>(run: (programs: Programs) => Promise<T>): Promise<T>;
  /** The checkout, with a `git` that is as confined as a step. */
  checkout: Checkout;
}

interface Programs {
  agent(command: Omit<Command, "cwd">): Promise<Program>;
  /** A line of shell that the person wrote. */
  shell(line: string): Promise<Program>;
}

export async function openLauncher(
  checkout: Checkout,
  found: FoundSandbox | null,
  host: Host,
  { signal, emit }: { signal: AbortSignal; emit: Emit },
): Promise<Launcher> {
  if (found?.kind === "bubblewrap") return openConfined(checkout, host, signal, emit);
  const { cwd } = checkout;
  const programs: Programs = {
    agent: async ({ command, args, env = {} }) => ({
      command: found?.command ?? command,
      args: [...(found?.args ?? []), ...args],
      cwd,
      env,
    }),
    shell: async (line) => ({
      command: "/bin/sh",
      args: ["-c", line],
      cwd,
      env: { ...pickVariables(host.env), ...host.config.agent.env },
    }),
  };
  return { checkout, isConfined: false, isNetworkListed: false, rules: [], step: (run) => run(programs) };
}

/** Confines the agent, `--verify` and ralph's own git, which would otherwise run what the agent left in the checkout. */
async function openConfined(
  { cwd, tree, git }: Checkout,
  { env, config, secrets }: Host,
  signal: AbortSignal,
  emit: Emit,
): Promise<Launcher> {
  const folders = loopFolders(env);
  const settings = { ...config.sandbox, mode: "required" as const };
  const base = sandboxPolicy({
    env,
    secrets,
    config: settings,
    paths: pathsFor(env),
    cacheDir: folders.caches,
    hide: [folders.history, folders.logs, ...listSecretFiles(config)],
    onBlocked(blocked) {
      for (const text of renderBlockedFixes(blocked)) emit({ kind: "warning", text });
    },
  });
  const policy = await prepareCheckoutPolicy(base, tree, git);
  const programsIn = (sandbox: Sandbox): Programs => ({
    agent: (command) => sandbox.wrap({ ...command, cwd }),
    shell: (line) => sandbox.wrap({ command: "/bin/sh", args: ["-c", line], cwd }),
  });
  return {
    isConfined: true,
    isNetworkListed: policy.network !== null,
    rules: renderSandboxRules({ sandbox: settings, agent: config.agent, setup: null }),
    step: async (run) => (await inSandbox(policy, {}, (sandbox) => run(programsIn(sandbox)))).result,
    // A commit runs the person's hooks, which may need the caches and the network.
    checkout: { cwd, tree, git: git && gitInSteps(policy, {}, { command: findGit(env), cwd: tree }, signal) },
  };
}
