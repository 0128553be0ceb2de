import { agentLoader, requireUnprotectedFolder } from "../agent/agent.ts";
import type { Agent } from "../agent/api/driver.ts";
import type { ProcessContext } from "../config/context.ts";
import type { Paths } from "../config/paths.ts";
import { checkGit } from "../git/installation.ts";
import { checkAgentFiles } from "../job/briefing/prompts.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { probeSandbox } from "../sandbox/confine.ts";
import { strictestOf } from "../sandbox/policy.ts";
import { UserError } from "../system/user-error.ts";
import { markdownToText } from "../text/parse.ts";

/** The quick checks, before anything is sent to GitHub. Each failure is a UserError. */
export async function checkMachine(context: ProcessContext): Promise<void> {
  const { config, env } = context;
  if (config.repos.length === 0) {
    const message = config.file ? `${config.file} lists no repos.` : "No repo was named, and there is no config file.";
    throw new UserError(message, {
      hint: "Run: ralph run owner/repo, or list your repos under `repos` in the config.",
    });
  }
  checkStateFolder(context.paths);
  const agentFor = agentLoader(context);
  for (const agent of new Set(config.repos.map((repo) => agentFor(repo.agent)))) {
    for (const warning of checkAgentFiles(agent.config)) context.log.warn(warning);
  }
  await checkGit(env);
  const strictest = strictestOf(config.repos.map(({ sandbox }) => sandbox));
  if (strictest) await probeSandbox(strictest, env);
}

/** The workspaces are in it. */
export function checkStateFolder({ state }: Paths): void {
  requireUnprotectedFolder(state, "ralph's state folder", "Set XDG_STATE_HOME to a folder outside it.");
}

const checked = new WeakSet<Agent>();

/** The checks that start the agent's program, which an idle run does without. Each agent is checked once. */
export async function checkAgent(agent: Agent, signal: AbortSignal): Promise<void> {
  if (checked.has(agent)) return;
  // Side by side, but an old version is the failure to report, since it may be why the other check fails.
  for (const result of await Promise.allSettled([agent.readVersion(signal), agent.checkPermissions(signal)]))
    if (result.status === "rejected") throw result.reason;
  checked.add(agent);
}

/** With no repo to work on there is also none to report in, so it is the command that fails. */
export class NoRepoError extends UserError {}

export function requireSomeRepo({ repos, troubles }: Snapshot): void {
  if (repos.length > 0 || troubles.length === 0) return;
  const isPassing = troubles.some(({ reason }) => reason === "repo-unreadable");
  const lines = troubles.slice(0, 10).map(({ repo, detail }) => `${repo}: ${markdownToText(detail)}`);
  throw new NoRepoError(lines.join("\n"), {
    hint: isPassing ? "Check the network and github.api_url, then try again." : "Nothing was changed on GitHub.",
    exitCode: isPassing ? 1 : 2,
  });
}
