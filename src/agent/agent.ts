import type { AgentConfig } from "../config/config.ts";
import { realPath } from "../system/paths.ts";
import { UserError } from "../system/user-error.ts";
import type { Agent, AgentContext, Driver } from "./api/driver.ts";
import { claudeCode } from "./claude/driver.ts";

/** The way in to the agent. Outside this folder, only this file and `api/` are imported. */
export const agentDriver: Driver = claudeCode;

/** Throws if the agent would be refused every write below `folder`. `what` names that folder, and `hint` is the fix. */
export function requireUnprotectedFolder(folder: string, what: string, hint: string): void {
  const guarded = agentDriver.findProtectedFolder(folder) ?? agentDriver.findProtectedFolder(realPath(folder));
  if (guarded) throw new UserError(`Claude Code refuses every write below ${guarded}, and ${what} is there.`, { hint });
}

/** Loads each distinct set of settings once, since most repos share theirs. */
export function agentLoader(context: AgentContext): (config: AgentConfig) => Agent {
  const agents = new Map<string, Agent>();
  return (config) => {
    const key = JSON.stringify(config);
    const agent = agents.get(key) ?? agentDriver.load(config, context, "ralph");
    agents.set(key, agent);
    return agent;
  };
}
