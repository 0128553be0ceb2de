import { basename } from "node:path";
import { notifyDesktop } from "../../notify/desktop.ts";
import type { Environment } from "../../system/program.ts";
import type { Emit, LoopEvent } from "../core/events.ts";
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
