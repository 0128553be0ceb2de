import { formatTime } from "../config/wall-clock.ts";
import { bestEffort } from "../github/errors.ts";
import { readLabeller } from "../github/labels.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Plan, Reason } from "../model/task.ts";
import { holdOf } from "../model/task.ts";
import { firstUnknown, isTrusted } from "../model/trust.ts";
import type { Sources } from "../observe/observe.ts";
import { readTrust } from "../observe/trust.ts";
import { findHome } from "../report/digest/post-digest.ts";
import { findLogIssue, readLogId } from "../report/log/log-issue.ts";
import type { LogPlace } from "../report/log/plan-logs.ts";
import { isPausedByLabel, readPause, savePausedByLabel } from "../store/steering.ts";
import { UserError } from "../system/user-error.ts";

/** Why nothing may start, if the owner has paused ralph. Every way of pausing is asked here. */
export function readPauseHold({ store, config, now }: Sources): Reason | null {
  const pause = readPause(store, now());
  if (!pause) return null;
  const until = pause.until === null ? "" : ` until ${formatTime(pause.until, config.schedule.timezone)}`;
  return { reason: "paused", detail: `ralph is paused${until}. To go on, run \`ralph resume\`.` };
}

export function applyPause(plan: Plan, pause: Reason | null): Plan {
  return pause ? { queue: [], holds: [...plan.holds, ...plan.queue.map((task) => holdOf(task, pause))] } : plan;
}

export const PAUSED_LABEL = { name: "paused", color: "6e7781", description: "On ralph's log issue: start no new job" };

const PAUSED: Reason = {
  reason: "paused",
  detail: "ralph is paused by the `paused` label on its log issue. To go on, take the label off.",
};

/** The hold, if a trusted person has labelled the main log. While the log cannot be read, the last answer stands. */
export async function readPausedLabel(sources: Sources, snapshot: Snapshot): Promise<Reason | null> {
  const { store } = sources;
  const before = isPausedByLabel(store);
  const isPaused = (await bestEffort(askHome(sources, snapshot))) ?? before;
  if (isPaused !== before) savePausedByLabel(store, isPaused);
  return isPaused ? PAUSED : null;
}

async function askHome(sources: Sources, snapshot: Snapshot): Promise<boolean | null> {
  // The digest reports a `digest.repo` that does not exist.
  const home = await findHome(sources, snapshot).catch((error: unknown) => {
    if (!(error instanceof UserError)) throw error;
  });
  return home ? isLabelled(sources, home) : null;
}

async function isLabelled({ config, connections, store, now }: Sources, place: LogPlace): Promise<boolean> {
  const { github } = connections(place.config.name);
  const id = readLogId(store, place.repo.id) ?? (await findLogIssue({ github, place }, store))?.id;
  const label = id ? await readLabeller(github, id, PAUSED_LABEL.name) : null;
  if (label?.kind !== "labelled") return false;
  const { repo, viewer } = place;
  const trust = await readTrust(store, { github, repo, viewer, listed: config.trust, logins: [label.by] }, now());
  return isTrusted(label.by, trust) || firstUnknown([label.by], trust) !== undefined;
}
