import type { Config } from "../../config/config.ts";
import { type Alert, type Channel, channelsOf } from "../../notify/alert.ts";
import { sendAlert } from "../../notify/send.ts";
import type { Store } from "../../store/database.ts";
import { readRecord, writeRecord } from "../../store/records.ts";
import type { RunOptions } from "../build-plan.ts";
import { isQuiet, planDelivery, type Waiting } from "./plan-delivery.ts";

/** Each channel has its own, so that one which fails neither holds up the others nor makes them repeat. */
export interface Outbox {
  waiting: Waiting[];
  failures: number;
  retryAt: number;
  /** Why the last try failed. */
  error?: string;
}

export interface AlertOptions extends Pick<RunOptions, "env" | "secrets" | "log" | "now" | "deadline"> {
  config: AlertSettings;
}

const MOST_WAITING = 100;
const FIRST_RETRY_MS = 60_000;
const LONGEST_RETRY_MS = 60 * 60_000;

export function queueAlert(store: Store, options: AlertOptions, alert: Alert, { isDigest = false } = {}): void {
  const { config, secrets, now } = options;
  for (const channel of channelsOf(config.notify)) {
    const outbox = readOutbox(store, channel);
    const [title, body] = [secrets.redact(alert.title), secrets.redact(alert.body)];
    const added = { title, body, url: alert.url, isDigest, isLate: isQuietAt(now(), config) };
    saveOutbox(store, channel, { ...outbox, waiting: [...outbox.waiting, added].slice(-MOST_WAITING) });
  }
}

/** Sends what is due. What a channel refuses is tried again by a later call. */
export async function emptyOutboxes(store: Store, options: AlertOptions): Promise<void> {
  await Promise.all(channelsOf(options.config.notify).map((channel) => emptyOutbox(store, channel, options)));
}

async function emptyOutbox(store: Store, channel: Channel, options: AlertOptions): Promise<void> {
  const { config, env, log, now, deadline } = options;
  for (;;) {
    const { waiting, failures, retryAt } = readOutbox(store, channel);
    const next = planDelivery(waiting);
    if (!next || now() < retryAt || isQuietAt(now(), config)) return;
    // Taken out first, so that a kill in the middle of sending cannot make it go out twice.
    saveOutbox(store, channel, { waiting: waiting.filter((it) => !next.covers.includes(it)), failures: 0, retryAt: 0 });
    const [delivery] = await sendAlert(config.notify, next.alert, { env, signal: deadline, channels: [channel] });
    if (!delivery?.error) continue;
    log.warn(`An alert could not be sent by notify.${channel}, and is kept for later: ${delivery.error}`);
    saveOutbox(store, channel, {
      waiting: [...next.covers, ...readOutbox(store, channel).waiting].map((it) => ({ ...it, isLate: true })),
      failures: failures + 1,
      error: options.secrets.redact(delivery.error),
      retryAt: now() + Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** failures),
    });
    return;
  }
}

function isQuietAt(now: number, { notify, schedule }: AlertSettings): boolean {
  return isQuiet(now, notify.quiet, schedule.timezone);
}

export function readOutbox(store: Store, channel: Channel): Outbox {
  return readRecord<Outbox>(store, `outbox:${channel}`) ?? { waiting: [], failures: 0, retryAt: 0 };
}

function saveOutbox(store: Store, channel: Channel, outbox: Outbox): void {
  writeRecord(store, `outbox:${channel}`, outbox);
}

/** The part of a config that alerts need. It is stored, to tell the owner when the file can no longer be read. */
export interface AlertSettings extends Pick<Config, "file" | "notify"> {
  schedule: { timezone: string };
  github: { api_url: string };
  repos: readonly { name: string }[];
}

export function readAlertSettings(store: Store, file: string): AlertSettings | null {
  return readRecord(store, `alert-settings:${file}`);
}

/** What has not changed is not written, which spares the disk on each idle poll. */
export function saveAlertSettings(store: Store, { file, notify, schedule, github, repos }: AlertSettings): void {
  if (file === null) return;
  const settings: AlertSettings = {
    ...{ file, notify },
    schedule: { timezone: schedule.timezone },
    github: { api_url: github.api_url },
    repos: repos.slice(0, 1).map(({ name }) => ({ name })),
  };
  if (JSON.stringify(readAlertSettings(store, file)) !== JSON.stringify(settings))
    writeRecord(store, `alert-settings:${file}`, settings);
}
