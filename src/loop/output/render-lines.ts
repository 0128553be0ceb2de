import type { SessionEvent } from "../../agent/api/session.ts";
import { dollars, oneLine, renderSome, terminalText, truncate } from "../../text/plain-text.ts";
import type { Iteration, LoopEvent, LoopSummary } from "../core/events.ts";
import type { Story } from "../core/task.ts";
import { renderDuration } from "./render-figures.ts";

export type Tone = "plain" | "heading" | "tool" | "faint" | "good" | "warning" | "bad";

export interface Line {
  tone: Tone;
  /** Safe for a terminal, and without line breaks. */
  text: string;
}

/** How much of the agent's session is shown: none of it, its words and tool calls, or also what the tools printed. */
export type Detail = "loop" | "agent" | "tools";

export const STORY_MARKS: Readonly<Record<Story["state"], string>> = { done: "✓", current: "▸", open: "·" };

export function renderLines(event: LoopEvent, detail: Detail): Line[] {
  switch (event.kind) {
    case "started":
      return lines("faint", renderSetting(event.setting));
    case "iteration-started":
      return lines("heading", `Iteration ${event.number}`);
    case "agent":
      return detail === "loop" && event.event.kind !== "retry" ? [] : renderAgent(event.event, detail);
    case "verifying":
      return lines("tool", `Verifying: ${oneLine(event.command)}`);
    case "verified":
      if (event.passed) return lines("good", "Verify passed.");
      return [...lines("faint", event.output).slice(-8), ...lines("bad", "Verify failed.")];
    case "committed":
      return lines("good", `Committed ${event.sha.slice(0, 7)} ${event.subject}`);
    case "iteration-ended":
      return renderIteration(event.iteration);
    case "stories":
      return lines("plain", renderStories(event.stories));
    case "warning":
      return lines("warning", `Warning: ${event.text}`);
    case "debug":
      return lines("faint", event.text);
    case "waiting": {
      const time = new Date(event.until).toTimeString().slice(0, 5);
      return lines("warning", `${event.reason} Waiting for the reset, until ${time}.`);
    }
    case "spent":
    case "usage":
    case "asking":
    case "paused":
    case "resumed":
    case "ended":
      return [];
  }
}

/** Said before the agent builds on them, while there is still time to commit. */
export function renderTheirEdits(paths: string[]): string {
  return `Files with uncommitted edits stay out of the loop's commits: ${oneLine(renderSome(paths))}.`;
}

export function renderByproducts(paths: string[]): string {
  return `Not committed, because --verify wrote them: ${oneLine(renderSome(paths))}.`;
}

function renderSetting({ model, maxIterations, budgetUsd, sandbox, cwd }: LoopSummary): string {
  const facts = [
    model,
    maxIterations === null ? "no iteration limit" : `iteration limit ${maxIterations}`,
    budgetUsd !== null && `budget ${dollars(budgetUsd)}`,
    sandbox && `${sandbox} sandbox`,
  ];
  return `Looping in ${cwd} (${facts.filter(Boolean).join(", ")})`;
}

function renderAgent(event: SessionEvent, detail: Detail): Line[] {
  switch (event.kind) {
    case "text":
      return lines(event.subagent ? "faint" : "plain", event.text);
    case "tool-call":
      return lines(event.subagent ? "faint" : "tool", `● ${event.tool} ${event.description}`);
    case "tool-result": {
      const shown = detail === "tools" ? 10 : event.failed ? 2 : 0;
      const start = shown > 0 ? lines(event.failed ? "bad" : "faint", event.text.slice(0, 4000)).slice(0, shown) : [];
      return start.map(({ tone, text }) => ({ tone, text: `  ${truncate(text, 200)}` }));
    }
    case "retry":
      return lines("warning", `Claude is not answering (${event.status ?? "no connection"}). Retry ${event.attempt}.`);
    case "started":
    case "rate-limit":
      return [];
  }
}

function renderIteration(iteration: Iteration): Line[] {
  const { number, duration, costUsd, error, progress, promiseTag, verified, commitError } = iteration;
  if (error) return lines("bad", `Iteration ${number} ended after ${renderDuration(duration)}: ${error}`);
  const tag = promiseTag === "COMPLETE" && verified === false ? null : promiseTag;
  const facts = [
    ...[renderDuration(duration), dollars(costUsd), tag ?? (!progress && "no progress")],
    ...[verified === false && "verify failed", commitError && "not committed"],
  ];
  return lines("faint", `Iteration ${number} took ${facts.filter(Boolean).join(", ")}`);
}

function renderStories(stories: Story[]): string {
  const done = stories.filter(({ state }) => state === "done").length;
  const next = stories.find(({ state }) => state === "current");
  return `Stories: ${done} of ${stories.length} done.${next ? ` Next: ${oneLine(`${next.id} ${next.title}`)}` : ""}`;
}

function lines(tone: Tone, text: string): Line[] {
  const all = terminalText(text).replaceAll("\t", "  ").split("\n");
  return all.filter((line) => line.trim()).map((line) => ({ tone, text: truncate(line.trimEnd(), 2000) }));
}
