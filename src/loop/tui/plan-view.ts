import type { LoopEvent, LoopSummary, Question } from "../core/events.ts";
import type { Story } from "../core/task.ts";
import { type Detail, type Line, renderLines } from "../output/render-lines.ts";

export type Phase =
  | { kind: "starting" }
  | { kind: "working"; since: number }
  | { kind: "verifying" }
  | { kind: "paused" }
  | { kind: "waiting"; reason: string; until: number }
  | { kind: "asking"; question: Question };

/** All that is on the screen. */
export interface View {
  setting: LoopSummary | null;
  startedAt: number | null;
  phase: Phase;
  iteration: number;
  costUsd: number;
  usage: { week: number; fiveHour: number | null } | null;
  /** The latest iterations. */
  times: { number: number; duration: number }[];
  stories: Story[];
  preview: (Line & { key: number })[];
}

const PREVIEW_LINES = 50;
const TIMES_KEPT = 20;

export const EMPTY_VIEW: View = {
  setting: null,
  startedAt: null,
  phase: { kind: "starting" },
  iteration: 0,
  costUsd: 0,
  usage: null,
  times: [],
  stories: [],
  preview: [],
};

export function planView(view: View, event: LoopEvent, detail: Detail): View {
  // These two have a place of their own on the screen.
  const lines = event.kind === "stories" || event.kind === "started" ? [] : renderLines(event, detail);
  const first = (view.preview.at(-1)?.key ?? 0) + 1;
  const added = lines.slice(-PREVIEW_LINES).map((line, index) => ({ ...line, key: first + index }));
  return { ...view, ...changesFrom(view, event), preview: [...view.preview, ...added].slice(-PREVIEW_LINES) };
}

function changesFrom(view: View, event: LoopEvent): Partial<View> {
  switch (event.kind) {
    case "started":
      return { setting: event.setting, startedAt: event.at };
    case "iteration-started":
      return { iteration: event.number, phase: { kind: "working", since: event.at } };
    case "iteration-ended": {
      const { number, duration } = event.iteration;
      return { times: [...view.times, { number, duration }].slice(-TIMES_KEPT) };
    }
    case "spent":
      return { costUsd: event.costUsd };
    case "usage":
      return { usage: event };
    case "stories":
      return { stories: event.stories };
    case "verifying":
    case "paused":
    case "waiting":
    case "asking":
      return { phase: event };
    case "resumed":
      return { phase: { kind: "starting" } };
    default:
      return {};
  }
}
