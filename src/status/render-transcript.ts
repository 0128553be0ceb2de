import type { SessionEvent } from "../agent/api/session.ts";
import type { Transcript } from "../store/transcripts.ts";
import { count, terminalText, truncate } from "../text/plain-text.ts";
import { renderName } from "./render-state.ts";

const RESULT_LINES = 6;

export function renderHeading({ repo, issue, title, startedAt }: Transcript): string {
  const started = `${new Date(startedAt).toISOString().slice(0, 16).replace("T", " ")} UTC`;
  return `── ${renderName({ repo, number: issue, title })} (started ${started})`;
}

/** Null for what is of no interest to a reader. */
export function renderEvent(event: SessionEvent): string | null {
  const text = describe(event);
  if (!text) return null;
  return terminalText("subagent" in event && event.subagent ? text.replace(/^/gm, "  │ ") : text);
}

function describe(event: SessionEvent): string | null {
  switch (event.kind) {
    case "started":
      return event.model && `Model: ${event.model}`;
    case "text":
      return event.text.trim();
    case "tool-call":
      return `▸ ${[event.tool, event.description].filter(Boolean).join(": ")}`;
    case "tool-result":
      return describeResult(event.failed ? `✗ ${event.text}` : event.text);
    case "retry":
      return `Claude is not answering (${event.status ?? "no connection"}); retry ${event.attempt}`;
    case "rate-limit":
      return event.rejected ? "The Claude plan's limit is reached." : null;
  }
}

function describeResult(text: string): string | null {
  if (!text.trim()) return null;
  const lines = text.trimEnd().split("\n");
  const rest = lines.length > RESULT_LINES ? [`… ${count(lines.length - RESULT_LINES, "more line")}`] : [];
  return [...lines.slice(0, RESULT_LINES), ...rest].map((line) => `    ${truncate(line, 200)}`).join("\n");
}
