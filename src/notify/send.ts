import type { NotifyConfig } from "../config/config.ts";
import { startDeadline } from "../system/deadline.ts";
import { basicLogin, sendRequest } from "../system/http.ts";
import { type Environment, pickVariables } from "../system/program.ts";
import { runProgram } from "../system/run-program.ts";
import { describeError, errorCode } from "../system/user-error.ts";
import { oneLine, terminalText, truncate } from "../text/plain-text.ts";
import { type Alert, type Channel, channelsOf } from "./alert.ts";
import { notifyDesktop } from "./desktop.ts";
import { type PostRequest, renderNtfy, renderWebhook } from "./render-requests.ts";

interface Delivery {
  channel: Channel;
  /** It never holds the channel's address, which is a secret. */
  error: string | null;
}

interface SendOptions {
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
  const stop = startDeadline(TIMEOUT_MS, outer);
  try {
    outer.throwIfAborted();
    await action(stop.signal);
    return null;
  } catch (error) {
    if (outer.aborted) return "ralph was stopped";
    return stop.signal.aborted ? `no answer in ${TIMEOUT_MS / 1000} s` : truncate(oneLine(describeError(error)), 300);
  } finally {
    stop.clear();
  }
}

/** A `user:password@` in the address is sent as a login. Errors name the host alone: the rest is a secret. */
async function post(
  { url: address, headers, body }: PostRequest,
  env: Environment,
  signal: AbortSignal,
): Promise<void> {
  if (!URL.canParse(address)) throw new Error("its address is not a URL");
  const url = new URL(address);
  const login = basicLogin(url);
  url.username = "";
  url.password = "";
  const all = { "user-agent": "ralph-nightly", ...headers, ...(login && { authorization: login }) };
  const response = await sendRequest({ method: "POST", url: url.href, headers: all, body }, env, signal).catch(
    (error: unknown) => {
      throw new Error(`${url.host} cannot be reached (${errorCode(error) ?? describeError(error)})`);
    },
  );
  await response.body?.cancel();
  if (!response.ok) throw new Error(`${url.host} answered ${response.status}`);
}

/** The alert goes in variables and, as JSON, on stdin. None of its text is ever part of the shell's command. */
async function runNotifyCommand(command: string, alert: Alert, host: Environment, signal: AbortSignal): Promise<void> {
  const texts = { RALPH_TITLE: alert.title, RALPH_BODY: truncate(alert.body, 20_000), RALPH_URL: alert.url ?? "" };
  const program = { command: "/bin/sh", args: ["-c", command], cwd: ".", env: { ...pickVariables(host), ...texts } };
  const input = `${JSON.stringify(alert)}\n`;
  const { code, stderr } = await runProgram(program, { input, signal, timeoutMs: TIMEOUT_MS, keepsOrphans: true });
  if (code !== 0) throw new Error(`it ended with ${code ? `exit code ${code}` : "a signal"}. ${stderr.slice(-200)}`);
}
