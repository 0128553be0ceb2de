import { agentDriver } from "../../agent/agent.ts";
import type { Agent, AgentLogin } from "../../agent/api/driver.ts";
import type { ReadFailure, Reading } from "../../agent/api/usage.ts";
import type { AgentConfig, UsageConfig } from "../../config/config.ts";
import type { ProcessContext } from "../../config/context.ts";
import { checkAgentFiles } from "../../job/briefing/prompts.ts";
import { count } from "../../text/plain-text.ts";
import { readingHold, TROUBLE } from "../../usage/plan-gate.ts";
import { renderLoginEnd } from "../../usage/render-login-end.ts";
import { usageReader } from "../../usage/sources.ts";
import { type Check, encodingWarning, fail, failure, ok, probe, warn } from "../check.ts";

const UPDATE = "Run: claude update";
const LOG_IN = "Run: ralph login";
const LOGINS: Record<AgentLogin["kind"], string> = {
  own: "ralph's own",
  token: "CLAUDE_CODE_OAUTH_TOKEN",
  owner: "yours",
};

/** Each distinct set of agent settings is checked, and the account once. */
export async function* checkClaude(context: ProcessContext): AsyncGenerator<Check> {
  const { config } = context;
  const all = config.repos.length > 0 ? config.repos.map((repo) => repo.agent) : [config.agent];
  const working: Agent[] = [];
  for (const settings of new Map(all.map((agent) => [JSON.stringify(agent), agent])).values()) {
    const agent = yield* checkAgent(settings, context);
    if (agent) working.push(agent);
  }
  const subscriber = working.find((agent) => agent.config.billing === "subscription");
  if (subscriber) yield* checkAccount(subscriber, context);
  else if (working.length > 0) yield ok("Claude login", `an API key, not tried; $${config.usage.night_usd} a night`);
}

async function* checkAgent(settings: AgentConfig, context: ProcessContext): AsyncGenerator<Check, Agent | null> {
  let agent: Agent;
  try {
    agent = agentDriver.load(settings, context, "ralph");
    yield* checkAgentFiles(settings).map(encodingWarning);
    yield ok("Claude Code", `${await agent.readVersion(context.signal)} at ${agent.path}`);
  } catch (error) {
    yield failure("Claude Code", error, UPDATE);
    return null;
  }
  const { permissions } = agent;
  yield await probe("Permissions", UPDATE, async () => {
    await agent.checkPermissions(context.signal);
    return `Claude Code applies ${permissions.file}, with ${count(permissions.deny.length, "deny rule")}`;
  });
  return agent;
}

async function* checkAccount(agent: Agent, context: ProcessContext): AsyncGenerator<Check> {
  const { usage: limits } = context.config;
  const result = await usageReader(agent, limits, context)(context.signal);
  // Read only now, since reading usage is what finds out that a login can no longer be renewed.
  const end = agentDriver.readLoginEnd([agent.config], context);
  if (end?.kind === "expired") {
    yield fail("Claude login", `${LOGINS[agent.login.kind]} has expired.`, LOG_IN);
    return;
  }
  if (result.kind === "failed") {
    yield explainUnread(result, agent.login, limits);
    return;
  }
  const { reading } = result;
  const ending = renderLoginEnd(end, context.now());
  yield ending
    ? warn("Claude login", `${LOGINS[agent.login.kind]}. ${ending}`, LOG_IN)
    : describeLogin(agent.login, reading);
  const hold = readingHold(reading, limits, agent.config.model);
  const fiveHour = reading.fiveHour ? `, 5 hours ${Math.round(reading.fiveHour.percent)}%` : "";
  const figures = `week ${Math.round(reading.week.percent)}%${fiveHour}`;
  if (!hold) yield ok("Usage", figures);
  else if (hold.cause === "credits") yield fail("Usage", TROUBLE.credits.problem, TROUBLE.credits.fix);
  else yield warn("Usage", `${figures}. ${hold.detail}`, "Wait for the reset, or raise the limit under `usage`.");
  yield describeExtraUsage(reading.source === "claude" ? await agent.readExtraUsage(context.signal) : null);
}

function explainUnread({ cause, message }: ReadFailure, login: AgentLogin, { command }: UsageConfig): Check {
  if (cause === "login") return fail("Claude login", `${LOGINS[login.kind]} does not work. ${message}`, LOG_IN);
  if (cause === "bare" || cause === "credits") return fail("Usage", TROUBLE[cause].problem, TROUBLE[cause].fix);
  if (cause === "plan-limit") return warn("Usage", message, "Wait for the reset. ralph goes on by itself.");
  const fix = command
    ? "Mend usage.command."
    : "Check the network, and try again. If it keeps failing, run: ralph login";
  return fail("Usage", `it cannot be read, so no job would start. ${message}`, fix);
}

function describeLogin({ kind }: AgentLogin, { source }: Reading): Check {
  const tried = source === "command" ? " (not tried, since usage.command reads the usage)" : "";
  if (kind !== "owner") return ok("Claude login", LOGINS[kind] + tried);
  return warn("Claude login", `shared with your own sessions${tried}. A renewal by one can log out the other.`, LOG_IN);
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
