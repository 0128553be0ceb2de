import { type Agent, type AgentSources, loadAgent } from "../agent/agent.ts";
import { checkClaudeVersion, readClaudeVersion } from "../agent/claude/locate.ts";
import { confirmPermissions } from "../agent/claude/permissions.ts";
import type { Config, RepoConfig } from "../config/config.ts";
import { checkGit } from "../git/installation.ts";
import { probeSandbox } from "../sandbox/sandbox.ts";
import type { Environment } from "../system/program.ts";
import { UserError } from "../system/user-error.ts";

export type Agents = (repo: RepoConfig) => Agent;

/** The quick checks, before anything is sent to GitHub. Each failure is a UserError. */
export async function checkMachine(config: Config, sources: AgentSources): Promise<Agents> {
  if (config.repos.length === 0) {
    throw new UserError(
      config.file ? `${config.file} lists no repos.` : "No repo was named, and there is no config file.",
      {
        hint: "Run: ralph run owner/repo, or list your repos under `repos` in the config.",
      },
    );
  }
  // Most repos share their settings, which are then read once.
  const agents = new Map<string, Agent>();
  const agentFor: Agents = ({ agent }) => {
    const key = JSON.stringify(agent);
    const loaded = agents.get(key) ?? loadAgent(agent, sources);
    agents.set(key, loaded);
    return loaded;
  };
  config.repos.forEach(agentFor);
  await checkGit(sources.env);
  const confined = config.repos.find(({ sandbox }) => sandbox.mode === "required");
  if (confined) await probeSandbox(confined.sandbox, sources.env);
  return agentFor;
}

const confirmed = new WeakSet<Agent>();

/** The checks that start Claude Code, which an idle run does without. */
export async function confirmAgent(agent: Agent, env: Environment, signal: AbortSignal): Promise<void> {
  if (confirmed.has(agent)) return;
  const { claude, permissions } = agent;
  const [version, settings] = await Promise.allSettled([
    readClaudeVersion(claude, env, signal),
    confirmPermissions({ claude, permissions, env, signal }),
  ]);
  if (version.status === "rejected") throw version.reason;
  checkClaudeVersion(version.value);
  if (settings.status === "rejected") throw settings.reason;
  confirmed.add(agent);
}
