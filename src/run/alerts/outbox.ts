import * as z from "zod";
import { resolvedNotifySchema } from "../../config/config.ts";
import type { ProcessContext } from "../../config/context.ts";
import { type Alert, type Channel, channelsOf } from "../../notify/alert.ts";
import { sendAlert } from "../../notify/send.ts";
import { type Store, StoredRecord } from "../../store/records.ts";
import { isWaiting } from "../../system/clock.ts";
import { isQuiet, planDelivery, waitingSchema } from "./plan-delivery.ts";

const outboxSchema = z.object({
  waiting: z.array(waitingSchema),
  failures: z.number(),
  retryAt: z.number(),
  /** Why the last try failed. */
  error: z.string().optional(),
});
/** By channel. Each has its own, so that one which fails neither holds up the others nor makes them repeat. */
const outboxes = new StoredRecord("outbox", "state", outboxSchema);

/** The part of a config that alerts need. */
const settingsSchema = z.object({
  file: z.string().nullable(),
  notify: resolvedNotifySchema,
  schedule: z.object({ timezone: z.string() }),
  github: z.object({ api_url: z.string() }),
  repos: z.array(z.object({ name: z.string() })),
});
type AlertSettings = z.infer<typeof settingsSchema>;
/** By the config's file. They are stored to tell the owner when that file can no longer be read. */
export const lastGoodSettings = new StoredRecord("alert-settings", "cache", settingsSchema);

/** The process, with as much of a config as is left when its file is broken. */
export type AlertContext = Omit<ProcessContext, "config"> & { config: AlertSettings };

const MOST_WAITING = 100;
const FIRST_RETRY_MS = 60_000;
const LONGEST_RETRY_MS = 60 * 60_000;

export function saveAlertSettings(store: Store, config: AlertSettings): void {
  if (config.file)
    lastGoodSettings.of(config.file).write(store, settingsSchema.parse({ ...config, repos: config.repos.slice(0, 1) }));
}

export function queueAlert(store: Store, context: AlertContext, alert: Alert, { isDigest = false } = {}): void {
  const { config, secrets, now } = context;
  for (const channel of channelsOf(config.notify)) {
    const outbox = readOutbox(store, channel);
    const [title, body] = [secrets.redact(alert.title), secrets.redact(alert.body)];
    const added = { title, body, url: alert.url, isDigest, isLate: isQuietAt(now(), config) };
    outboxes.of(channel).write(store, { ...outbox, waiting: [...outbox.waiting, added].slice(-MOST_WAITING) });
  }
}

/** Sends what is due. What a channel refuses is tried again by a later call. */
export async function emptyOutboxes(store: Store, context: AlertContext): Promise<void> {
  await Promise.all(channelsOf(context.config.notify).map((channel) => emptyOutbox(store, channel, context)));
}

async function emptyOutbox(store: Store, channel: Channel, context: AlertContext): Promise<void> {
  const { config, env, log, now, deadline } = context;
  for (;;) {
    const { waiting, failures, retryAt } = readOutbox(store, channel);
    const next = planDelivery(waiting);
    if (!next || isWaiting(retryAt, retryDelay(failures), now()) || isQuietAt(now(), config)) return;
    // Taken out first, so that a kill in the middle of sending cannot make it go out twice.
    outboxes
      .of(channel)
      .write(store, { waiting: waiting.filter((it) => !next.covers.includes(it)), failures: 0, retryAt: 0 });
    const [delivery] = await sendAlert(config.notify, next.alert, { env, signal: deadline, channels: [channel] });
    if (!delivery?.error) continue;
    log.warn(`An alert could not be sent by notify.${channel}, and is kept for later: ${delivery.error}`);
    outboxes.of(channel).write(store, {
      waiting: [...next.covers, ...readOutbox(store, channel).waiting].map((it) => ({ ...it, isLate: true })),
      failures: failures + 1,
      error: context.secrets.redact(delivery.error),
      retryAt: now() + retryDelay(failures + 1),
    });
    return;
  }
}

function retryDelay(failures: number): number {
  return Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** (failures - 1));
}

function isQuietAt(now: number, { notify, schedule }: AlertSettings): boolean {
  return isQuiet(now, notify.quiet, schedule.timezone);
}

export function readOutbox(store: Store, channel: Channel): z.infer<typeof outboxSchema> {
  return outboxes.of(channel).read(store) ?? { waiting: [], failures: 0, retryAt: 0 };
}
