import { isInFuture } from "../system/clock.ts";
import { count, oneLine } from "../text/plain-text.ts";
import { renderLoginEnd, SIGN_IN_AGAIN } from "../usage/render-login-end.ts";
import type { State } from "./read-state.ts";

export type Mode = "running" | "paused" | "error" | "gated" | "idle";

export const UNTIL_UNLABELLED = "until you take the `paused` label off the log issue.";

/** For a slow poll, and for the first one after the machine wakes. */
const GRACE_MS = 10 * 60_000;

/** A job that is finishing under a pause is still running. */
export function modeOf({ now, running, pause, run, daemon, obstacle }: State): Mode {
  if (running.length > 0) return "running";
  if (pause) return "paused";
  if (obstacle || run?.failed || daemon?.configError) return "error";
  return now < (run?.heldUntil ?? 0) ? "gated" : "idle";
}

/** How long no run has been seen, once that is longer than a working timer or daemon would leave it. Else null. */
export function silenceOf({ now, running, poll, run, daemon, obstacle }: State): number | null {
  if (!poll || obstacle || daemon || running.length > 0) return null;
  const seen = [poll.at, run?.at ?? poll.at].filter((time) => !isInFuture(time, now));
  const silence = seen.length > 0 ? now - Math.max(...seen) : 0;
  return silence > poll.schedule.poll + GRACE_MS ? silence : null;
}

/** The state in a few sentences of plain text. */
export function renderHeadline(state: State): string {
  const [silence, login] = [silenceOf(state), renderLoginEnd(state.loginEnd, state.now)];
  return [
    renderMode(state),
    silence !== null && `ralph has not run for ${renderSpan(silence)}. To see why, run: ralph doctor`,
    login && `${login} ${SIGN_IN_AGAIN}`,
  ]
    .filter(Boolean)
    .join("\n");
}

function renderMode(state: State): string {
  const { now, running, pause, run, daemon } = state;
  const until = pause?.byLabel ? UNTIL_UNLABELLED : "until you run: ralph resume";
  const paused = pause?.until ? `for another ${renderSpan(pause.until - now)}` : until;
  switch (modeOf(state)) {
    case "running":
      return `Working on ${count(running.length, "job")}${pause ? `, and then paused ${paused}` : "."}`;
    case "paused":
      return `Paused ${paused}`;
    case "error":
      if (state.obstacle) return state.obstacle;
      return run?.failed
        ? `The last run had a failure: ${oneLine(run.detail)}`
        : `The daemon keeps to its last good config: ${oneLine(daemon?.configError ?? "")}`;
    case "gated":
      return `Waiting: ${oneLine(run?.detail ?? "")}`;
    case "idle":
      return run ? "Idle." : "ralph has not run yet.";
  }
}

/** Such as "45s", "12m" or "3h 5m". */
export function renderSpan(ms: number): string {
  const minutes = Math.round(ms / 60_000);
  if (ms < 59_500) return `${Math.max(0, Math.round(ms / 1000))}s`;
  if (minutes < 60) return `${minutes}m`;
  if (minutes >= 48 * 60) return `${Math.round(minutes / 1440)}d`;
  return `${Math.floor(minutes / 60)}h${minutes % 60 ? ` ${minutes % 60}m` : ""}`;
}
