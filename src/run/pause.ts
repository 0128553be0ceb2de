import { formatTime } from "../config/wall-clock.ts";
import { bestEffort } from "../github/errors.ts";
import { readLabeller } from "../github/labels.ts";
import type { Reason } from "../model/hold.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { firstUnknown, isTrusted } from "../model/trust.ts";
import { githubOf, type RunContext } from "../observe/context.ts";
import { loadTrust } from "../observe/trust.ts";
import { PAUSED_LABEL } from "../report/board/board.ts";
import { findLogIssue, loadMainLogRepo, logIssueId } from "../report/log/log-issue.ts";
import { pausedByLabel, readPause } from "../store/steering.ts";
import { UserError } from "../system/user-error.ts";

const BY_LABEL: Reason = {
  reason: "paused",
  detail: "ralph is paused by the `paused` label on its log issue. To go on, take the label off.",
};

/** Why nothing may start, if the owner has run `ralph pause` or `ralph stop`. */
export function readPauseReason({ store, config, now }: RunContext): Reason | null {
  const pause = readPause(store, now());
  if (!pause) return null;
  const until = pause.until === null ? "" : ` until ${formatTime(pause.until, config.schedule.timezone)}`;
  return { reason: "paused", detail: `ralph is paused${until}. To go on, run \`ralph resume\`.` };
}

/** Looks whether a trusted person has labelled the main log, and stores that. While it cannot be read, the last answer stands. */
export async function syncPausedLabel(run: RunContext, snapshot: Snapshot): Promise<Reason | null> {
  const isPaused = (await bestEffort(isMainLogPaused(run, snapshot))) ?? pausedByLabel.read(run.store);
  pausedByLabel.write(run.store, isPaused || null);
  return isPaused ? BY_LABEL : null;
}

async function isMainLogPaused(run: RunContext, snapshot: Snapshot): Promise<boolean | null> {
  // The digest reports a `digest.repo` that does not exist.
  const mainRepo = await loadMainLogRepo(run, snapshot).catch((error: unknown) => {
    if (!(error instanceof UserError)) throw error;
  });
  if (!mainRepo) return null;
  const id = logIssueId.of(mainRepo.id).read(run.store) ?? (await findLogIssue(run, mainRepo))?.id;
  const label = id ? await readLabeller(githubOf(run, mainRepo), id, PAUSED_LABEL.name) : null;
  if (label?.kind !== "labelled") return false;
  const trust = await loadTrust(run, mainRepo, [label.by]);
  return isTrusted(label.by, trust) || firstUnknown([label.by], trust) !== undefined;
}
