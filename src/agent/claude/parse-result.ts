import { type Fields, fieldsOf, listOf, numberOf, textOf } from "../../system/json-fields.ts";
import { oneLine, truncate } from "../../text/plain-text.ts";
import type { AccountCause, RateLimitEvent, SessionEnding, SessionResult } from "../api/session.ts";
import { blocksOf, joinText, parseRateLimit, toolSubject } from "./parse-events.ts";

export type StopReason = "timeout" | "idle" | "interrupted" | "extra-usage" | "api-key";

/** What has been seen of a session so far. It is built the same way from the live stream and from a transcript. */
export interface Tally {
  model: string | null;
  replied: boolean;
  /** The last word from the service was a failure that Claude Code is retrying. */
  retrying: boolean;
  lastMessage: { id: unknown; text: string };
  /** Claude Code's own name for the last failed request, such as `authentication_failed`. */
  apiError: string | null;
  rateLimit: RateLimitEvent | null;
  result: Fields | null;
  /** Why ralph stopped the session, if it did. */
  stop: StopReason | null;
}

/** The type of the lines that ralph adds to a transcript. */
export const OWN_NOTE = "ralph";

const LONGEST_MESSAGE = 1_000_000;

export function emptyTally(): Tally {
  return {
    model: null,
    replied: false,
    retrying: false,
    lastMessage: { id: null, text: "" },
    apiError: null,
    rateLimit: null,
    result: null,
    stop: null,
  };
}

export function addToTally(tally: Tally, message: Fields): Tally {
  switch (message.type) {
    case "system":
      if (message.subtype === "init") return { ...tally, model: textOf(message.model) };
      return message.subtype === "api_retry" ? { ...tally, retrying: true } : tally;
    case "assistant":
      return addReply(tally, message);
    case "rate_limit_event":
      return { ...tally, rateLimit: parseRateLimit(message) };
    case "result":
      return { ...tally, result: tally.result ?? message };
    case OWN_NOTE:
      return { ...tally, stop: tally.stop ?? (textOf(message.stop) as StopReason | null) };
    default:
      return tally;
  }
}

export function reportedDuration({ result }: Tally): number {
  return numberOf(result?.duration_ms) ?? 0;
}

function addReply(tally: Tally, message: Fields): Tally {
  const { id, model } = fieldsOf(message.message);
  const subagent = Boolean(message.parent_tool_use_id);
  // Claude Code words its own errors as assistant messages.
  if (message.error || model === "<synthetic>") {
    return subagent ? tally : { ...tally, apiError: textOf(message.error) ?? tally.apiError };
  }
  const answered = { ...tally, replied: true, retrying: false, apiError: null };
  const text = joinText(blocksOf(message));
  if (subagent || !text) return answered;
  // Each block of one message arrives on a line of its own.
  const whole = id && id === tally.lastMessage.id ? `${tally.lastMessage.text}\n${text}` : text;
  return { ...answered, lastMessage: { id, text: whole.slice(-LONGEST_MESSAGE) } };
}

const API_KEY_MESSAGE =
  "Claude Code was about to bill an API key instead of your subscription. Remove the key (look for env or " +
  "apiKeyHelper in the repo's .claude/settings.json), or set agent.billing: api.";

/** `exit` says how the process ended, for when it gave no result. */
export function parseResult(tally: Tally, exit: string, durationMs: number): SessionResult {
  const result = tally.result ?? {};
  const structured = result.structured_output ?? null;
  const statedText = succeeded(result) && structured === null ? textOf(result.result) : null;
  return {
    ending: parseEnding(tally, exit),
    costUsd: numberOf(result.total_cost_usd) ?? 0,
    durationMs,
    replied: tally.replied,
    model: tally.model,
    finalText: statedText || tally.lastMessage.text,
    structured,
    denials: listOf(result.permission_denials)
      .map(fieldsOf)
      .map((denial) => ({ tool: textOf(denial.tool_name) ?? "unknown", input: toolSubject(denial.tool_input) })),
  };
}

/** Only fields decide. Text is passed on as the message and never looked at: a tool can print anything. */
function parseEnding(tally: Tally, exit: string): SessionEnding {
  const { result, stop } = tally;
  // Work that was finished counts, even if a stop crossed with it.
  if (result && succeeded(result) && tally.replied) return { kind: "completed" };
  if (stop) return stoppedEnding(stop, tally);
  if (!result) return failure(tally, exit);
  if (result.subtype === "error_max_budget_usd") return { kind: "budget" };
  const message = resultMessage(result);
  const cause = result.is_error === true ? accountCause(result, tally) : null;
  if (!cause) return failure(tally, message);
  const resetsAt = cause === "plan-limit" && tally.rateLimit?.rejected ? tally.rateLimit.resetsAt : null;
  return { kind: "account", cause, resetsAt, message: shorten(message) };
}

/** `subtype` alone says "success" for a refused login too. */
function succeeded(result: Fields): boolean {
  const reason = result.terminal_reason ?? "completed";
  return result.subtype === "success" && result.is_error === false && reason === "completed";
}

function stoppedEnding(stop: StopReason, { retrying, rateLimit }: Tally): SessionEnding {
  if (stop === "api-key") return { kind: "not-started", message: API_KEY_MESSAGE };
  if (stop === "extra-usage") {
    const message = "The plan's limit is reached, and paid extra usage had taken over.";
    return { kind: "account", cause: "extra-usage", resetsAt: rateLimit?.resetsAt ?? null, message };
  }
  if (stop === "interrupted" || !retrying) return { kind: stop };
  return { kind: "account", cause: "outage", resetsAt: null, message: "Time ran out while Claude was not answering." };
}

function accountCause(result: Fields, { apiError, rateLimit }: Tally): AccountCause | null {
  if ((result.terminal_reason ?? "api_error") !== "api_error") return null;
  const status = numberOf(result.api_error_status);
  if (status === 401 || status === 403) return "login";
  if (apiError === "authentication_failed" || apiError === "oauth_org_not_allowed") return "login";
  if (apiError === "billing_error" || status === 402) return "plan-limit";
  if (status === 429 || apiError === "rate_limit") return rateLimit?.rejected ? "plan-limit" : "outage";
  if (status !== null) return status >= 500 || status === 408 ? "outage" : null;
  // With no status, the service was never reached.
  return apiError === "server_error" || apiError === "overloaded" || apiError === "unknown" ? "outage" : null;
}

function resultMessage(result: Fields): string {
  const errors = listOf(result.errors).flatMap((error) => textOf(error) ?? []);
  const stated = result.is_error === true ? textOf(result.result) || errors.join(" ") : "";
  return stated || `Claude Code ended with an unexpected result (${textOf(result.subtype) ?? "of unknown shape"}).`;
}

function failure({ replied }: Tally, message: string): SessionEnding {
  return { kind: replied ? "crashed" : "not-started", message: shorten(message) };
}

function shorten(message: string): string {
  return truncate(oneLine(message.slice(0, 10_000)), 600);
}
