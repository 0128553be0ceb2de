import type { NightEvent } from "../model/event.ts";
import type { Hold } from "../model/task.ts";
import { safeInline } from "../text/escape.ts";
import type { QueueEnd } from "./work-queue.ts";

export interface Ending {
  ended: "idle" | "gate" | "paused" | "stopped" | "locked" | "rate-limited";
  /** Why, as Markdown. */
  detail: string;
  /** Until when the usage gate or GitHub's rate limit holds the work. */
  heldUntil: number | null;
}

export interface RunResult extends Ending {
  /** Something is broken, as opposed to waiting. */
  failed: boolean;
  events: NightEvent[];
  holds: Hold[];
  digests: string[];
}

/** For a run that did not get as far as a plan. */
export function emptyResult(ended: Ending["ended"], detail: string, heldUntil: number | null = null): RunResult {
  return { ended, detail, heldUntil, failed: false, events: [], holds: [], digests: [] };
}

export function endingOf({ gate, holds }: QueueEnd, stopped: boolean): Ending {
  if (stopped) return { ended: "stopped", detail: "ralph was stopped.", heldUntil: null };
  if (gate)
    return { ended: "gate", detail: `the usage gate is closed. ${safeInline(gate.detail)}`, heldUntil: gate.until };
  const pause = holds.find(({ reason }) => reason === "paused");
  if (pause) return { ended: "paused", detail: pause.detail, heldUntil: null };
  const detail = holds.length > 0 ? "nothing else can start." : "nothing left to do.";
  return { ended: "idle", detail, heldUntil: null };
}
