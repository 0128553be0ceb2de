import { type Fields, fieldsOf, numberOf, textOf } from "../../system/json-fields.ts";
import type { RateLimitEvent } from "../api/session.ts";
import { blocksOf, joinText, parseRateLimit } from "./parse-events.ts";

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
