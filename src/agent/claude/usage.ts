import * as z from "zod";
import { fieldsOf, textOf } from "../../system/json-fields.ts";
import { Secrets } from "../../system/secrets.ts";
import type { AgentLogin } from "../api/driver.ts";
import { readingFromEvent, type SessionEnding, type SessionEvent } from "../api/session.ts";
import type { ModelWindow, ReadFailure, Reading, ReadResult, UsageWindow } from "../api/usage.ts";
import { unreadable } from "../api/usage.ts";
import { askClaude, type ControlCall, withControlCall } from "./control-call.ts";
import { agentEnvironment, type ClaudeSetup } from "./invocation.ts";
import { isIntact, watchTokens } from "./login.ts";
import { runSession } from "./session.ts";

const time = z.iso.datetime({ offset: true }).transform(Date.parse).nullish();

// Claude Code's `get_usage` answer: utilization from 0 to 100, and ISO times.
const claudeWindow = z.object({ utilization: z.number().min(0).nullable(), resets_at: time });
const claudeUsage = z.object({
  rate_limits: z.object({
    five_hour: claudeWindow.nullish(),
    seven_day: claudeWindow.nullish(),
    seven_day_opus: claudeWindow.nullish(),
    seven_day_sonnet: claudeWindow.nullish(),
    model_scoped: z.array(claudeWindow.extend({ display_name: z.string() })).nullish(),
    extra_usage: z.object({ is_enabled: z.boolean().nullish() }).nullish(),
  }),
});

const PROBE_ARGS = ["--model", "haiku", "--system-prompt", "Reply ok", "--max-turns", "1"];

/** Reads through Claude Code. ralph never uses or renews the token itself. */
export async function readUsage(setup: ClaudeSetup, now: () => number, signal: AbortSignal): Promise<ReadResult> {
  const { config, login } = setup;
  if (config.billing === "api") return unreadable("An API key has no plan usage.");
  if (!isIntact(login)) return { ...unreadable(`${login.file} is no longer a plain file.`), cause: "login" };
  const call = usageCall(setup);
  // A token from the environment may not ask for usage.
  const reading = login.kind === "token" ? null : await askForUsage(call, now, signal);
  return reading ? { kind: "read", reading } : probe({ ...call, args: PROBE_ARGS }, login, now, signal);
}

export async function readExtraUsage(setup: ClaudeSetup, signal: AbortSignal): Promise<boolean | null> {
  const requests = { get_usage: { skip_behaviors: true } };
  const reply = await withControlCall(usageCall(setup), (program) => askClaude(program, requests, signal));
  const usage = claudeUsage.safeParse(reply.kind === "answered" && reply.answers.get("get_usage")).data;
  return usage?.rate_limits.extra_usage?.is_enabled ?? null;
}

function usageCall({ claude, config, env, login }: ClaudeSetup): ControlCall {
  const all = agentEnvironment({ host: env, agent: config, login });
  // With this variable set, Claude Code never fetches usage.
  const { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: quiet, ...variables } = all;
  const stillQuiet: Record<string, string> = quiet ? { DISABLE_TELEMETRY: "1", DISABLE_ERROR_REPORTING: "1" } : {};
  return { claude, env, variables: { CLAUDE_CODE_MAX_RETRIES: "2", ...stillQuiet, ...variables }, args: [] };
}

/** Null if the answer has no weekly figure, which is how Claude Code says that it could not fetch one. */
export function parseClaudeUsage(answer: unknown, defaultModel: string | null, at: number): Reading | null {
  const limits = claudeUsage.safeParse(answer).data?.rate_limits;
  const week = fromClaude(limits?.seven_day);
  if (!limits || !week) return null;
  const fiveHour = fromClaude(limits.five_hour);
  const named = [
    { model: "opus", window: limits.seven_day_opus },
    { model: "sonnet", window: limits.seven_day_sonnet },
    ...(limits.model_scoped ?? []).map((window) => ({ model: window.display_name.toLowerCase(), window })),
  ];
  const models = new Map<string, ModelWindow>();
  for (const { model, window } of named) {
    const figures = fromClaude(window);
    if (figures) models.set(model, { model, ...figures });
  }
  const extraUsage = limits.extra_usage?.is_enabled === true && Math.max(week.percent, fiveHour?.percent ?? 0) >= 100;
  return { at, source: "claude", week, fiveHour, models: [...models.values()], defaultModel, extraUsage };
}

function fromClaude(window: z.output<typeof claudeWindow> | null | undefined): UsageWindow | null {
  if (!window || window.utilization === null) return null;
  return { percent: window.utilization, resetsAt: window.resets_at ?? null };
}

async function askForUsage(call: ControlCall, now: () => number, signal: AbortSignal): Promise<Reading | null> {
  const requests = { get_usage: { skip_behaviors: true }, get_settings: {} };
  const reply = await withControlCall(call, (program) => askClaude(program, requests, signal));
  if (reply.kind === "failed") return null;
  const defaultModel = textOf(fieldsOf(reply.answers.get("get_settings")?.applied).model);
  return parseClaudeUsage(reply.answers.get("get_usage"), defaultModel, now());
}

/** One tiny request to the cheapest model, for the sake of the usage that comes with its reply. */
async function probe(
  call: ControlCall,
  login: AgentLogin,
  now: () => number,
  signal: AbortSignal,
): Promise<ReadResult> {
  const readings: Reading[] = [];
  const onEvent = (event: SessionEvent): void => {
    const reading = event.kind === "rate-limit" && readingFromEvent(event, "probe", now());
    if (reading) readings.push(reading);
  };
  const request = { prompt: "ok", transcript: null, secrets: new Secrets(), timeoutMs: 60_000, allowApiKey: false };
  const keptTokens = watchTokens(login, call.variables);
  const { ending } = await withControlCall(call, (program) =>
    runSession({ ...request, program, signal, onEvent, keptTokens }),
  );
  const reading = readings.at(-1);
  const refused = ending.kind === "account" && ending.cause === "plan-limit";
  return reading && !refused ? { kind: "read", reading } : probeFailure(ending);
}

function probeFailure(ending: SessionEnding): ReadFailure {
  if (ending.kind !== "account")
    return unreadable("message" in ending ? ending.message : "Claude Code reported no usage figures.");
  const { cause, message, resetsAt } = ending;
  // An outage's own message carries a request id, which would make each try look like news.
  if (cause === "outage") return unreadable("Claude is not answering.");
  if (cause === "extra-usage" || cause === "api-key") return unreadable(message);
  return { kind: "failed", cause, message, resetsAt };
}
