import { existsSync } from "node:fs";
import type { ProcessContext } from "../../config/context.ts";
import { openStore } from "../../store/database.ts";
import { lastRun } from "../../store/progress.ts";
import { tryLock } from "../../system/lock.ts";
import { describeError } from "../../system/user-error.ts";
import { Alerts } from "./alerts.ts";
import { lastGoodSettings } from "./outbox.ts";

/** Tells `ralph status` and the channels that `file` had when it last worked. It never rejects. */
export async function reportFailedStart(
  file: string,
  error: unknown,
  context: Omit<ProcessContext, "config">,
): Promise<void> {
  const { paths, secrets, log } = context;
  try {
    // Whoever holds the lock is at work, and has the outboxes.
    const lock = existsSync(paths.database) ? tryLock(paths.lock) : null;
    if (lock) await report(file, secrets.redact(describeError(error)), context).finally(() => lock.release());
  } catch (failure) {
    log.warn(`Alerts could not be sent: ${describeError(failure)}`);
  }
}

async function report(file: string, detail: string, context: Omit<ProcessContext, "config">): Promise<void> {
  const store = openStore(context.paths, context.now());
  try {
    const config = lastGoodSettings.of(file).read(store);
    if (!config) return;
    lastRun.write(store, { at: context.now(), detail, failed: true, heldUntil: null });
    const alerts = new Alerts(store, { ...context, config });
    alerts.noteFailedStart(detail);
    await alerts.send();
  } finally {
    store.close();
  }
}
