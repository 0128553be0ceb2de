import type { Paths } from "../config/paths.ts";
import type { Hold } from "../model/hold.ts";
import { nightOf, windowOpensAt } from "../plan/plan-window.ts";
import { type LastPoll, lastPlan, type QueueItem } from "../store/progress.ts";
import type { Store } from "../store/records.ts";
import { peekGate } from "../usage/gate.ts";
import { readNightUsage, type UsageView } from "../usage/summary.ts";
import { readState, type State } from "./read-state.ts";
import { silenceOf } from "./render-state.ts";

export interface Status extends State {
  /** Without what is running. */
  queue: QueueItem[];
  holds: Hold[];
  usage: UsageView | null;
  /** The earliest that a new issue can start, which may be `now`. Null if that takes the owner. */
  nextStart: number | null;
}

/** All that `ralph status` shows. It uses the settings of the last poll, and so works with a broken config too. */
export function readStatus(store: Store | null, paths: Paths, now: number): Status {
  const state = readState(store, paths, now);
  const { poll, running } = state;
  if (!store || !poll) return { ...state, queue: [], holds: [], usage: null, nextStart: null };
  const { queue = [], holds = [] } = lastPlan.read(store) ?? {};
  const usage = readUsage(store, poll, state);
  return {
    ...state,
    holds,
    usage,
    queue: queue.filter((item) => !running.some(({ repo, number }) => repo === item.repo && number === item.number)),
    nextStart: silenceOf(state) === null && !state.obstacle ? nextStartOf(state, poll, usage) : null,
  };
}

function readUsage(store: Store, { schedule, limits, billing, model }: LastPoll, { now, reading }: State): UsageView {
  const night = nightOf(now, schedule);
  return {
    reading,
    limits,
    now,
    tonight: readNightUsage(store, night, limits, billing),
    gate: peekGate({ store, limits, billing, model, night, purpose: "new", now: () => now }),
  };
}

function nextStartOf({ now, pause, run }: State, { schedule }: LastPoll, { gate }: UsageView): number | null {
  if (pause?.until === null) return null;
  const gateEnds = gate.kind === "closed" ? gate.until : 0;
  return windowOpensAt(Math.max(now, pause?.until ?? 0, run?.heldUntil ?? 0, gateEnds), schedule);
}
