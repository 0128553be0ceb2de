import { agentLoader } from "../agent/agent.ts";
import type { Agent } from "../agent/api/driver.ts";
import type { AgentConfig } from "../config/config.ts";
import type { ProcessContext } from "../config/context.ts";
import type { GitHub } from "../github/client.ts";
import type { Connections } from "../github/connections.ts";
import type { Store } from "../store/records.ts";

/** What a run has on top of the process. A command that only looks, such as `why`, has one too. */
export interface RunContext extends ProcessContext {
  store: Store;
  connections: Connections;
  agentFor(config: AgentConfig): Agent;
}

export function runContext(context: ProcessContext, store: Store, connections: Connections): RunContext {
  return { ...context, store, connections, agentFor: agentLoader(context) };
}

export function githubOf({ connections }: Pick<RunContext, "connections">, repo: { config: { name: string } }): GitHub {
  return connections(repo.config.name).github;
}
