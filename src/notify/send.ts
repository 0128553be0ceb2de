import { oneLine, terminalText, truncate } from "../markdown/plain-text.ts";
import type { Environment } from "../process/program.ts";
import { describeError } from "../process/user-error.ts";
import { type Alert, type Channel, channelsOf, type NotifyConfig } from "./alert.ts";
import { runNotifyCommand } from "./command.ts";
import { notifyDesktop } from "./desktop.ts";
import { post } from "./post.ts";
import { renderNtfy, renderWebhook } from "./render-requests.ts";

export interface Delivery {
  channel: Channel;
  /** It never holds the channel's address, which is a secret. */
  error: string | null;
}

export interface SendOptions {
  env: Environment;
  signal: AbortSignal;
  /** By default, all that are switched on. */
  channels?: readonly Channel[];
}

const TIMEOUT_MS = 10_000;

/** Sends to every channel at once, whatever the hour. A failure is a result, never an exception. */
export function sendAlert(notify: NotifyConfig, alert: Alert, options: SendOptions): Promise<Delivery[]> {
  const clean = { title: truncate(oneLine(alert.title), 200), body: terminalText(alert.body).trim(), url: alert.url };
  const channels = channelsOf(notify).filter((channel) => options.channels?.includes(channel) ?? true);
  return Promise.all(
    channels.map(async (channel) => ({
      channel,
      error: await errorOf((signal) => send(channel, notify, clean, options.env, signal), options.signal),
    })),
  );
}

async function send(
  channel: Channel,
  notify: NotifyConfig,
  alert: Alert,
  env: Environment,
  signal: AbortSignal,
): Promise<void> {
  switch (channel) {
    case "ntfy":
      return post(renderNtfy(notify.ntfy ?? "", alert), env, signal);
    case "webhook":
      return post(renderWebhook(notify.webhook ?? "", alert), env, signal);
    case "command":
      return runNotifyCommand(notify.command ?? "", alert, env, signal);
    case "desktop": {
      const body = [alert.body, alert.url].filter(Boolean).join("\n");
      if (!(await notifyDesktop({ title: alert.title, body }, env)))
        throw new Error("no notification could be shown. Check that notify-send works");
    }
  }
}

async function errorOf(action: (signal: AbortSignal) => Promise<void>, outer: AbortSignal): Promise<string | null> {
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  const timer = setTimeout(abort, TIMEOUT_MS);
  outer.addEventListener("abort", abort);
  try {
    outer.throwIfAborted();
    await action(stop.signal);
    return null;
  } catch (error) {
    if (outer.aborted) return "ralph was stopped";
    return stop.signal.aborted ? `no answer in ${TIMEOUT_MS / 1000} s` : truncate(oneLine(describeError(error)), 300);
  } finally {
    clearTimeout(timer);
    outer.removeEventListener("abort", abort);
  }
}
