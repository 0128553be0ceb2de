// Alerts for when the database cannot hold them. An empty file, which fits on a full disk, remembers each one that was sent.

import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import type { ProcessContext } from "../../config/context.ts";
import type { Paths } from "../../config/paths.ts";
import { webUrlOf } from "../../github/web-url.ts";
import { channelsOf } from "../../notify/alert.ts";
import { sendAlert } from "../../notify/send.ts";
import { fullDiskMark, type StorageError } from "../../store/storage-error.ts";
import { fingerprint } from "../../system/fingerprint.ts";
import { describeError } from "../../system/user-error.ts";
import { isQuiet } from "./plan-delivery.ts";
import { renderTroubleAlert } from "./render-alerts.ts";

const PREFIX = "alerted-";

/** Each kind is said once, until `forgetStorageTrouble`. What falls in the quiet hours or fails is left to the next poll. */
export async function reportStorageTrouble(error: StorageError, context: ProcessContext): Promise<void> {
  const { config, paths, env, log, now, deadline } = context;
  if (isQuiet(now(), config.notify.quiet, config.schedule.timezone)) return;
  const fingerprintOf = (channel: string): string => `${PREFIX}${error.kind}-${channel}`;
  const sent = listMarks(paths).map((file) => basename(file));
  const channels = channelsOf(config.notify).filter((channel) => !sent.includes(fingerprintOf(channel)));
  const url = `${webUrlOf(config.github.api_url)}/${config.repos[0]?.name ?? ""}`;
  const alert = renderTroubleAlert(describeError(error), url);
  for (const delivery of await sendAlert(config.notify, alert, { env, signal: deadline, channels })) {
    if (delivery.error) log.warn(`An alert could not be sent by notify.${delivery.channel}: ${delivery.error}`);
    else foldersOf(paths).some((folder) => createEmpty(folder, fingerprintOf(delivery.channel)));
  }
}

/** Tells `ralph status` that a run could not write. */
export function markDiskFull(paths: Paths): void {
  createEmpty(paths.state, basename(fullDiskMark(paths)));
}

export function forgetStorageTrouble(paths: Paths): void {
  for (const file of listMarks(paths)) rmSync(file, { force: true });
}

/** The second is for a state folder that takes not even an empty file. */
function foldersOf({ state }: Paths): string[] {
  return [state, join(tmpdir(), `ralph-${fingerprint(state, 16)}`)];
}

function listMarks(paths: Paths): string[] {
  return foldersOf(paths).flatMap((folder) => {
    try {
      const names = existsSync(folder) ? readdirSync(folder) : [];
      return names.filter((name) => name.startsWith(PREFIX)).map((name) => join(folder, name));
    } catch {
      return [];
    }
  });
}

function createEmpty(folder: string, name: string): boolean {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(join(folder, name), "", { flag: "wx" });
    return true;
  } catch {
    return false;
  }
}
