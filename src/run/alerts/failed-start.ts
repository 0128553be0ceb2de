import { existsSync } from "node:fs";
import { openStore } from "../../store/database.ts";
import { saveProgress } from "../../store/progress.ts";
import { tryLock } from "../../system/lock.ts";
import { describeError } from "../../system/user-error.ts";
import type { RunOptions } from "../build-plan.ts";
import { Alerts } from "./alerts.ts";
import { readAlertSettings } from "./outbox.ts";

type Options = Omit<RunOptions, "config">;

/** Tells `ralph status` and the channels that `file` had when it last worked. It never rejects. */
export async function reportFailedStart(file: string, error: unknown, options: Options): Promise<void> {
  const { paths, secrets, log } = options;
  try {
    // Whoever holds the lock is at work, and has the outboxes.
    const lock = existsSync(paths.database) ? tryLock(paths.lock) : null;
    if (lock) await report(file, secrets.redact(describeError(error)), options).finally(() => lock.release());
  } catch (failure) {
    log.warn(`Alerts could not be sent: ${describeError(failure)}`);
  }
}

async function report(file: string, detail: string, options: Options): Promise<void> {
  const store = openStore(options.paths, options.now());
  try {
    const config = readAlertSettings(store, file);
    if (!config) return;
    saveProgress(store, "run", { at: options.now(), detail, failed: true, heldUntil: null });
    const alerts = new Alerts(store, { ...options, config });
    alerts.noteFailedStart(detail);
    await alerts.send();
  } finally {
    store.close();
  }
}
