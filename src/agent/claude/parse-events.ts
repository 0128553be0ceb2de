import { type Fields, fieldsOf, listOf, numberOf, textOf } from "../../system/json-fields.ts";
import { oneLine, truncate } from "../../text/plain-text.ts";
import type { RateLimitEvent, SessionEvent } from "../api/session.ts";
import type { UsageWindow } from "../api/usage.ts";

const TOOL_SUBJECTS = ["command", "file_path", "notebook_path", "url", "pattern", "query", "skill", "description"];

/** The events in one message of Claude Code's stream. Unknown messages have none. */
export function parseEvents(message: Fields): SessionEvent[] {
  switch (message.type) {
    case "system":
      return systemEvents(message);
    case "assistant":
    case "user":
      return blocksOf(message).flatMap((block) => blockEvents(block, message));
    case "rate_limit_event":
      return [parseRateLimit(message)];
    default:
      return [];
  }
}

export function parseRateLimit(message: Fields): RateLimitEvent {
  const info = fieldsOf(message.rate_limit_info);
  const windows = fieldsOf(info.unifiedWindows);
  return {
    kind: "rate-limit",
    fiveHour: parseWindow(fieldsOf(windows.five_hour)),
    week: parseWindow(fieldsOf(windows.seven_day)),
    rejected: info.status === "rejected",
    extraUsage: info.isUsingOverage === true || info.overageInUse === true,
    resetsAt: fromSeconds(info.resetsAt),
  };
}

/** The command, path or address that a tool call is about. */
export function toolSubject(input: unknown): string {
  return TOOL_SUBJECTS.map((key) => textOf(fieldsOf(input)[key])).find(Boolean) ?? "";
}

export function blocksOf(message: Fields): Fields[] {
  return listOf(fieldsOf(message.message).content).map(fieldsOf);
}

export function joinText(blocks: Fields[]): string {
  return blocks.flatMap((block) => (block.type === "text" ? (textOf(block.text) ?? []) : [])).join("\n");
}

function systemEvents(message: Fields): SessionEvent[] {
  if (message.subtype === "init") return [{ kind: "started", model: textOf(message.model) }];
  if (message.subtype !== "api_retry") return [];
  const [attempt, delayMs] = [numberOf(message.attempt) ?? 1, numberOf(message.retry_delay_ms) ?? 0];
  return [{ kind: "retry", attempt, status: numberOf(message.error_status), delayMs }];
}

function blockEvents(block: Fields, message: Fields): SessionEvent[] {
  const subagent = Boolean(message.parent_tool_use_id);
  if (block.type === "text" && message.type === "assistant") {
    return [{ kind: "text", text: textOf(block.text) ?? "", subagent }];
  }
  if (block.type === "tool_use") {
    const description = truncate(oneLine(toolSubject(block.input).slice(0, 2000)), 200);
    return [{ kind: "tool-call", tool: oneLine(textOf(block.name) ?? "unknown"), description, subagent }];
  }
  if (block.type !== "tool_result") return [];
  const text = textOf(block.content) ?? joinText(listOf(block.content).map(fieldsOf));
  return [{ kind: "tool-result", text, failed: block.is_error === true, subagent }];
}

/** In the stream, utilization runs from 0 to 1. */
function parseWindow(window: Fields): UsageWindow | null {
  const share = numberOf(window.utilization);
  if (share === null || share < 0) return null;
  return { percent: Math.round(share * 10_000) / 100, resetsAt: fromSeconds(window.resetsAt) };
}

function fromSeconds(value: unknown): number | null {
  const seconds = numberOf(value);
  return seconds ? seconds * 1000 : null;
}
