import { type Agent, type AgentSources, loadAgent } from "../../agent/agent.ts";
import type { ReadFailure, Reading } from "../../agent/api/usage.ts";
import { askClaude, withAside } from "../../agent/claude/control-call.ts";
import { agentEnvironment } from "../../agent/claude/invocation.ts";
import { checkClaudeVersion, readClaudeVersion } from "../../agent/claude/locate.ts";
import type { Login } from "../../agent/claude/login.ts";
import { confirmPermissions } from "../../agent/claude/permissions.ts";
import type { AgentConfig, Config, UsageConfig } from "../../config/config.ts";
import { fieldsOf } from "../../system/json-fields.ts";
import { count } from "../../text/plain-text.ts";
import { readingHold } from "../../usage/plan-gate.ts";
import { type Check, fail, failure, ok, probe, warn } from "../check.ts";

const UPDATE = "Run: claude update";
const LOG_IN = "Run: ralph login";
const LOGINS: Record<Login["kind"], string> = {
  own: "ralph's own",
  token: "CLAUDE_CODE_OAUTH_TOKEN",
  owner: "yours",
};

/** Each distinct set of agent settings is checked, and the account once. */
export async function* checkClaude(config: Config, sources: AgentSources, signal: AbortSignal): AsyncGenerator<Check> {
  const all = config.repos.length > 0 ? config.repos.map((repo) => repo.agent) : [config.agent];
  const working: Agent[] = [];
  for (const settings of new Map(all.map((agent) => [JSON.stringify(agent), agent])).values()) {
    const agent = yield* checkAgent(settings, sources, signal);
    if (agent) working.push(agent);
  }
  const subscriber = working.find((agent) => agent.config.billing === "subscription");
  if (subscriber) yield* checkAccount(subscriber, config.usage, signal);
  else if (working.length > 0) yield ok("Claude login", `an API key, not tried; $${config.usage.night_usd} a night`);
}

async function* checkAgent(
  settings: AgentConfig,
  sources: AgentSources,
  signal: AbortSignal,
): AsyncGenerator<Check, Agent | null> {
  const { env } = sources;
  let agent: Agent;
  try {
    agent = loadAgent(settings, sources);
    const version = await readClaudeVersion(agent.claude, env, signal);
    checkClaudeVersion(version);
    yield ok("Claude Code", `${version} at ${agent.claude}`);
  } catch (error) {
    yield failure("Claude Code", error, UPDATE);
    return null;
  }
  const { claude, permissions } = agent;
  yield await probe("Permissions", UPDATE, async () => {
    await confirmPermissions({ claude, permissions, env, signal });
    return `Claude Code applies ${permissions.file}, with ${count(permissions.deny.length, "deny rule")}`;
  });
  return agent;
}

async function* checkAccount(agent: Agent, limits: UsageConfig, signal: AbortSignal): AsyncGenerator<Check> {
  const result = await agent.readUsage(signal);
  if (result.kind === "failed") {
    yield explainUnread(result, agent.login, limits);
    return;
  }
  const { reading } = result;
  yield describeLogin(agent.login, reading);
  const hold = readingHold(reading, limits, agent.config.model);
  const fiveHour = reading.fiveHour ? `, 5 hours ${Math.round(reading.fiveHour.percent)}%` : "";
  const figures = `week ${Math.round(reading.week.percent)}%${fiveHour}`;
  yield hold
    ? warn("Usage", `${figures}. ${hold.detail}`, "Wait for the reset, or raise the limit under `usage`.")
    : ok("Usage", figures);
  yield describeExtraUsage(reading.source === "claude" ? await isExtraUsageOn(agent, signal) : null);
}

function explainUnread({ cause, message }: ReadFailure, login: Login, { command }: UsageConfig): Check {
  if (cause === "login") return fail("Claude login", `${LOGINS[login.kind]} does not work. ${message}`, LOG_IN);
  if (cause === "plan-limit") return warn("Usage", message, "Wait for the reset. ralph goes on by itself.");
  const fix = command ? "Mend usage.command." : `Check the network, then: ralph login`;
  return fail("Usage", `it cannot be read, so no job would start. ${message}`, fix);
}

function describeLogin({ kind }: Login, { source }: Reading): Check {
  const tried = source === "command" ? " (not tried, since usage.command reads the usage)" : "";
  if (kind !== "owner") return ok("Claude login", LOGINS[kind] + tried);
  return warn("Claude login", `shared with your own sessions${tried}. A renewal by one can log out the other.`, LOG_IN);
}

/** A reading says only whether extra usage is being drawn, not whether it could be. */
async function isExtraUsageOn({ claude, config, login, host }: Agent, signal: AbortSignal): Promise<boolean | null> {
  const all = agentEnvironment({ host, agent: config, login });
  const { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: _blocksTheFetch, ...variables } = all;
  const aside = { claude, env: host, args: [] };
  const quiet = { DISABLE_TELEMETRY: "1", DISABLE_ERROR_REPORTING: "1" };
  const reply = await withAside({ ...aside, variables: { ...quiet, ...variables } }, (program) =>
    askClaude(program, { get_usage: { skip_behaviors: true } }, signal),
  );
  const limits = reply.kind === "answered" ? reply.answers.get("get_usage")?.rate_limits : null;
  const enabled = fieldsOf(fieldsOf(limits).extra_usage).is_enabled;
  return typeof enabled === "boolean" ? enabled : null;
}

function describeExtraUsage(isOn: boolean | null): Check {
  if (isOn === false) return ok("Extra usage", "switched off");
  const state = isOn ? "switched on" : "it cannot be read with this login, and may be switched on";
  return warn(
    "Extra usage",
    `${state}. ralph interrupts a job that starts to draw it, but what was drawn by then is billed.`,
    "Switch it off at https://claude.ai/settings/usage",
  );
}
