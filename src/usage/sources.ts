import {
  type ReadFailure,
  type Reading,
  type ReadResult,
  readingFromEvent,
  type UsageReader,
  unreadable,
} from "../agent/api/usage.ts";
import { type Aside, askClaude, withAside } from "../agent/claude/control-call.ts";
import { agentEnvironment } from "../agent/claude/invocation.ts";
import { isIntact, type Login, loginSecrets } from "../agent/claude/login.ts";
import type { SessionEvent } from "../agent/claude/parse-events.ts";
import type { Ending } from "../agent/claude/parse-result.ts";
import { readOutput } from "../agent/claude/read-output.ts";
import { runSession } from "../agent/claude/session.ts";
import type { AgentConfig, UsageConfig } from "../config/config.ts";
import { fieldsOf, textOf } from "../system/json-fields.ts";
import { type Environment, pickVariables } from "../system/program.ts";
import { Secrets } from "../system/secrets.ts";
import { describeError } from "../system/user-error.ts";
import { oneLine, truncate } from "../text/plain-text.ts";
import { parseClaudeUsage, parseCommandUsage } from "./parse-usage.ts";

export type { UsageReader } from "../agent/api/usage.ts";

export interface UsageSources {
  /** The absolute path of Claude Code. */
  claude: string;
  agent: AgentConfig;
  usage: UsageConfig;
  env: Environment;
  login: Login;
  now: () => number;
}

const TIMEOUT_MS = 60_000;
const PROBE_ARGS = ["--model", "haiku", "--system-prompt", "Reply ok", "--max-turns", "1"];

/** Reads with `usage.command` if it is set, else through Claude Code. ralph never uses or renews the token itself. */
export function usageReader(sources: UsageSources): UsageReader {
  return async (signal) => {
    const result = await readUsage(sources, signal).catch((error) => unreadable(describeError(error)));
    if (result.kind === "read") return result;
    const secrets = new Secrets();
    secrets.add(...loginSecrets(sources.login, sources.env));
    return { ...result, message: truncate(oneLine(secrets.redact(result.message)), 300) };
  };
}

async function readUsage(sources: UsageSources, signal: AbortSignal): Promise<ReadResult> {
  const { usage, agent, login, env, now } = sources;
  if (usage.command) return readFromCommand(usage.command, env, now, signal);
  if (agent.billing === "api") return unreadable("An API key has no plan usage.");
  if (!isIntact(login)) return { ...unreadable(`${login.file} is no longer a plain file.`), cause: "login" };
  const aside = usageAside(sources);
  // A token from the environment may not ask for usage.
  const reading = login.kind === "token" ? null : await askForUsage(aside, now, signal);
  return reading ? { kind: "read", reading } : probe({ ...aside, args: PROBE_ARGS }, now, signal);
}

function usageAside({ claude, agent, env, login }: UsageSources): Aside {
  // With this variable set, Claude Code never fetches usage.
  const { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: quiet, ...variables } = agentEnvironment({
    host: env,
    agent,
    login,
  });
  const stillQuiet: Record<string, string> = quiet ? { DISABLE_TELEMETRY: "1", DISABLE_ERROR_REPORTING: "1" } : {};
  return { claude, env, variables: { CLAUDE_CODE_MAX_RETRIES: "2", ...stillQuiet, ...variables }, args: [] };
}

async function askForUsage(aside: Aside, now: () => number, signal: AbortSignal): Promise<Reading | null> {
  const requests = { get_usage: { skip_behaviors: true }, get_settings: {} };
  const reply = await withAside(aside, (program) => askClaude(program, requests, signal));
  if (reply.kind === "failed") return null;
  const defaultModel = textOf(fieldsOf(reply.answers.get("get_settings")?.applied).model);
  return parseClaudeUsage(reply.answers.get("get_usage"), defaultModel, now());
}

/** One tiny request to the cheapest model, for the sake of the usage that comes with its reply. */
async function probe(aside: Aside, now: () => number, signal: AbortSignal): Promise<ReadResult> {
  const readings: Reading[] = [];
  const onEvent = (event: SessionEvent): void => {
    const reading = event.kind === "rate-limit" && readingFromEvent(event, "probe", now());
    if (reading) readings.push(reading);
  };
  const request = { prompt: "ok", transcript: null, secrets: new Secrets(), timeoutMs: TIMEOUT_MS, allowApiKey: false };
  const { ending } = await withAside(aside, (program) => runSession({ ...request, program, signal, onEvent }));
  const reading = readings.at(-1);
  const refused = ending.kind === "account" && ending.cause === "plan-limit";
  return reading && !refused ? { kind: "read", reading } : probeFailure(ending);
}

function probeFailure(ending: Ending): ReadFailure {
  if (ending.kind === "account" && (ending.cause === "login" || ending.cause === "plan-limit")) {
    return { kind: "failed", cause: ending.cause, message: ending.message, resetsAt: ending.resetsAt };
  }
  // An outage's own message carries a request id, which would make each try look like news.
  if (ending.kind === "account" && ending.cause === "outage") return unreadable("Claude is not answering.");
  return unreadable("message" in ending ? ending.message : "Claude Code reported no usage figures.");
}

async function readFromCommand(
  command: string,
  host: Environment,
  now: () => number,
  signal: AbortSignal,
): Promise<ReadResult> {
  // It is the owner's own command, so it gets their whole environment.
  const env = pickVariables(host, Object.keys(host));
  const program = { command: "/bin/sh", args: ["-c", command], cwd: host.HOME || "/", env };
  const { code, stdout, description } = await readOutput(program, TIMEOUT_MS, signal);
  return code === 0 ? parseCommandUsage(stdout, now()) : unreadable(`usage.command ${description}`);
}
