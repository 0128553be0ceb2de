import { HEADLESS_VARIABLES } from "../claude/invocation.ts";
import { type Environment, type Program, pickVariables } from "../process/program.ts";
import type { Checkout } from "./task.ts";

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
