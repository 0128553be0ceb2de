import { type Connections, connect } from "./observe/connections.ts";
import { type Agents, checkMachine } from "./preflight.ts";
import type { RunOptions } from "./run-options.ts";

/** What costs a run something to get. Each is fetched when first asked for, and then kept. */
export interface Equipment {
  agents(): Promise<Agents>;
  connections(): Promise<Connections>;
}

/** For a single run, which checks the machine before it sends anything to GitHub. */
export function equipRun(options: RunOptions): Equipment {
  const agents = agentsOnDemand(options);
  return { agents, connections: once(() => agents().then(() => connectRun(options))) };
}

export function agentsOnDemand(options: RunOptions): Equipment["agents"] {
  return once(() => checkMachine(options.config, { ...options, usage: options.config.usage }));
}

export function connectRun(options: RunOptions): Promise<Connections> {
  return connect({ ...options, signal: options.deadline });
}

function once<T>(fetch: () => Promise<T>): () => Promise<T> {
  let kept: Promise<T> | undefined;
  return () => {
    kept ??= fetch();
    return kept;
  };
}
