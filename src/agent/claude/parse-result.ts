import { type Fields, fieldsOf, listOf, numberOf, textOf } from "../../system/json-fields.ts";
import { oneLine, truncate } from "../../text/plain-text.ts";
import type { AccountCause, RateLimitEvent, SessionEnding, SessionResult } from "../api/session.ts";
import { blocksOf, joinText, parseRateLimit, toolSubject } from "./parse-events.ts";

export type StopReason = "timeout" | "idle" | "interrupted" | "extra-usage" | "credits" | "unwanted-api-key" | "bare";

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
  /** It bills an API key, and not a subscription. */
  usesApiKey: boolean;
  /** It runs in bare mode, which ignores logins and CLAUDE.md. */
  isBare: boolean;
  /** It ended with the same stored tokens that it began with. */
  keptTokens: boolean;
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
    usesApiKey: false,
    isBare: false,
    keptTokens: false,
  };
}

export function addToTally(tally: Tally, message: Fields): Tally {
  switch (message.type) {
    case "system":
      if (message.subtype === "init")
        return { ...tally, model: textOf(message.model), usesApiKey: namesApiKey(message) };
      return message.subtype === "api_retry" ? { ...tally, retrying: true } : tally;
    case "assistant":
      return addReply(tally, message);
    case "rate_limit_event":
      return { ...tally, rateLimit: parseRateLimit(message) };
    case "result":
      return { ...tally, result: tally.result ?? message };
    case OWN_NOTE:
      return {
        ...tally,
        stop: tally.stop ?? (textOf(message.stop) as StopReason | null),
        isBare: tally.isBare || message.isBare === true,
        keptTokens: tally.keptTokens || message.keptTokens === true,
      };
    default:
      return tally;
  }
}

/** For the `init` message, and for the account in the answer to `initialize`. */
export function namesApiKey({ apiKeySource }: Fields): boolean {
  return Boolean(apiKeySource) && apiKeySource !== "none";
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

const BARE_MESSAGE = "Claude Code starts in bare mode, which ignores logins and CLAUDE.md.";

/** The service's words when it refuses to count a request against the plan. No field marks that refusal. */
const BILLED_TO_CREDITS = /extra usage|\bcredits?\b/i;

/** `exit` says how the process ended, for when it gave no result. */
export function parseResult(tally: Tally, exit: string, durationMs: number): SessionResult {
  const result = tally.result ?? {};
  const structured = result.structured_output ?? null;
  const statedText = succeeded(result) && structured === null ? textOf(result.result) : null;
  const ending = parseEnding(tally, exit);
  const tooLate = ending.kind === "completed" && tally.stop ? stoppedEnding(tally.stop, tally) : null;
  return {
    ending,
    ...(tooLate?.kind === "account" && { lateTrouble: tooLate }),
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

/** A tool can print anything, so fields decide. The only text that is looked at is the service's own, in a 400. */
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
  return { kind: "account", cause, resetsAt, message: cause === "bare" ? BARE_MESSAGE : shorten(message) };
}

/** `subtype` alone says "success" for a refused login too. */
function succeeded(result: Fields): boolean {
  const reason = result.terminal_reason ?? "completed";
  return result.subtype === "success" && result.is_error === false && reason === "completed";
}

function stoppedEnding(stop: StopReason, { retrying, rateLimit }: Tally): SessionEnding {
  if (stop === "unwanted-api-key") return { kind: "not-started", message: API_KEY_MESSAGE };
  if (stop === "bare") return { kind: "account", cause: "bare", resetsAt: null, message: BARE_MESSAGE };
  if (stop === "credits") {
    const message = "Claude billed a reply to paid usage credits, and not to the plan.";
    return { kind: "account", cause: "credits", resetsAt: null, message };
  }
  if (stop === "extra-usage") {
    const message = "The plan's limit is reached, and paid extra usage had taken over.";
    return { kind: "account", cause: "extra-usage", resetsAt: rateLimit?.resetsAt ?? null, message };
  }
  if (stop === "interrupted" || !retrying) return { kind: stop };
  return { kind: "account", cause: "outage", resetsAt: null, message: "Time ran out while Claude was not answering." };
}

function accountCause(result: Fields, tally: Tally): AccountCause | null {
  const { apiError, rateLimit, usesApiKey } = tally;
  if ((result.terminal_reason ?? "api_error") !== "api_error") return null;
  const status = numberOf(result.api_error_status);
  if (status === 401 || status === 403) return refusalCause(status, tally);
  if (apiError === "authentication_failed" || apiError === "oauth_org_not_allowed") return refusalCause(status, tally);
  if (status === 400 && BILLED_TO_CREDITS.test(textOf(result.result) ?? "")) return usesApiKey ? "api-key" : "credits";
  if (apiError === "billing_error" || status === 402) return usesApiKey ? "api-key" : "plan-limit";
  if (status === 429 || apiError === "rate_limit") return rateLimit?.rejected ? "plan-limit" : "outage";
  if (status !== null) return status >= 500 || status === 408 ? "outage" : null;
  // With no status, the service was never reached.
  return apiError === "server_error" || apiError === "overloaded" || apiError === "unknown" ? "outage" : null;
}

/** Why the session could not authenticate. */
function refusalCause(status: number | null, { usesApiKey, isBare, keptTokens }: Tally): AccountCause {
  if (usesApiKey) return "api-key";
  if (isBare) return "bare";
  // After a 401 Claude Code renews the tokens, or blanks them if that is refused. If it did neither, it got no answer.
  return status === 401 && keptTokens ? "outage" : "login";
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
