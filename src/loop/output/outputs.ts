import { basename } from "node:path";
import { styleText } from "node:util";
import { notifyDesktop } from "../../notify/desktop.ts";
import type { Environment } from "../../system/program.ts";
import type { Emit, LoopEvent } from "../core/events.ts";
import { type Detail, renderLines, type Tone } from "./render-lines.ts";
import { renderOutcome } from "./render-outcome.ts";

export const QUESTION_TITLES = { blocked: "Blocked", decide: "Decision needed", usage: "Paused" } as const;

/** Calls the person back when the loop asks something or ends. `ring` makes a sound. */
export function alertsFor(setup: { notify: boolean; ring: () => void; cwd: string; env: Environment }): Emit {
  const { notify, ring, cwd, env } = setup;
  return (event) => {
    const body = noticeIn(event);
    if (body === null) return;
    ring();
    if (notify) void notifyDesktop({ title: `ralph loop in ${basename(cwd)}`, body }, env);
  };
}

function noticeIn(event: LoopEvent): string | null {
  if (event.kind === "asking") return `${QUESTION_TITLES[event.question.kind]}: ${event.question.text}`;
  return event.kind === "ended" ? renderOutcome(event.outcome) : null;
}

const STYLES: Record<Exclude<Tone, "plain">, Parameters<typeof styleText>[0]> = {
  heading: "bold",
  tool: "cyan",
  faint: "dim",
  good: "green",
  warning: "yellow",
  bad: "red",
};

/** Shows a loop as plain lines. */
export function headlessOutput(write: (text: string) => void, detail: Detail, colour: boolean): Emit {
  return (event) => {
    const shown = renderLines(event, detail).map(({ tone, text }) =>
      colour && tone !== "plain" ? styleText(STYLES[tone], text) : text,
    );
    if (shown.length > 0) write(`${shown.join("\n")}\n`);
  };
}
