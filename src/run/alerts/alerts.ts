import { existsSync } from "node:fs";
import * as z from "zod";
import type { LoginEnd } from "../../agent/api/login-end.ts";
import type { Account } from "../../config/config.ts";
import type { ProcessContext } from "../../config/context.ts";
import { webUrlOf } from "../../github/web-url.ts";
import type { NightEvent } from "../../model/event.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Alert } from "../../notify/alert.ts";
import { readAccountSuccess } from "../../store/backoffs.ts";
import { openStore } from "../../store/database.ts";
import { listUnreportedEvents, markReported } from "../../store/events.ts";
import { OLD_DAEMON_STUCK } from "../../store/old-daemon.ts";
import { lastRun } from "../../store/progress.ts";
import { type Store, StoredRecord } from "../../store/records.ts";
import { isInFuture } from "../../system/clock.ts";
import { tryLock } from "../../system/sqlite.ts";
import { describeError } from "../../system/user-error.ts";
import { markdownToText } from "../../text/parse.ts";
import type { ClosedGate } from "../../usage/plan-gate.ts";
import { renderLoginEnd, SIGN_IN_AGAIN } from "../../usage/render-login-end.ts";
import { type AlertContext, emptyOutboxes, lastGoodSettings, queueAlert, saveAlertSettings } from "./outbox.ts";
import { renderDigestAlert, renderEventAlert, renderTroubleAlert } from "./render-alerts.ts";
import { renderCiAlerts } from "./render-ci-alerts.ts";

/** By topic: the episode of it that was last alerted. */
const alerted = new StoredRecord("alerted", "cache", z.string());
/** By topic: since when a trouble that may pass by itself has lasted. */
const lastingSince = new StoredRecord("trouble-since", "cache", z.number());
/** By topic: the end of the last closure of the gate that was noted. */
const closedUntil = new StoredRecord("gate-noted", "cache", z.number());
/** For one repo or the digest, while the rest works. */
const BLIP_MS = 15 * 60_000;
/** For GitHub as a whole, or the network. Its rate limits end within this time. */
const OUTAGE_MS = 60 * 60_000;

/** One run's alerts. They are stored before they are sent, and sending never holds up or fails the work. */
export class Alerts {
  readonly #store: Store;
  readonly #context: AlertContext;
  readonly #site: string;
  #sending: Promise<void> = Promise.resolve();

  constructor(store: Store, context: AlertContext) {
    this.#store = store;
    this.#context = context;
    this.#site = webUrlOf(context.config.github.api_url);
  }

  /** Sends what has happened since the last call, and what was waiting. It never rejects. */
  send(): Promise<void> {
    this.#sending = this.#sending
      .then(() => {
        this.#queueEvents();
        return emptyOutboxes(this.#store, this.#context);
      })
      .catch((error: unknown) => this.#context.log.warn(`Alerts could not be sent: ${describeError(error)}`));
    return this.#sending;
  }

  /** Account trouble is said once, until a job on that account has succeeded. A threshold doing its job is no trouble. */
  noteGate({ cause, detail, failure, until }: ClosedGate, account: Account, url: string): void {
    if (!failure && cause !== "plan-limit" && cause !== "extra-usage") return;
    // The subscription keeps the topic that version 1 stored, so that an upgrade repeats no alert.
    const topic = account === "subscription" ? `gate/${cause}` : `gate/${account}/${cause}`;
    // A job that was under way can succeed behind a closed gate, and that is no reason to tell of the closure again.
    if (closedUntil.of(topic).read(this.#store) === until) return;
    this.#sayOnce(topic, String(readAccountSuccess(this.#store, account)), renderTroubleAlert(detail, url));
    closedUntil.of(topic).write(this.#store, until);
  }

  /** Said once for each login. One that is already refused closes the gate, which has an alert of its own. */
  noteLoginEnd(end: LoginEnd | null): void {
    if (end?.kind === "expired") return;
    const warning = renderLoginEnd(end, this.#context.now());
    const alert = { title: "⚠️ ralph needs a new Claude login", body: `${warning} ${SIGN_IN_AGAIN}` };
    // The episode is a constant and not the date: each renewal shifts the date slightly, which would repeat the alert.
    if (warning) this.#sayOnce("login-end", "near", { ...alert, url: this.#firstRepoUrl() });
    else this.#forget("login-end");
  }

  /** A repo that cannot be reached may be back in a minute. Any other trouble with it needs the owner at once. */
  noteRepos({ repos, troubles }: Snapshot): void {
    for (const { repo, reason, detail, fix } of troubles) {
      const [topic, message] = [`repo/${repo.toLowerCase()}`, `${repo}: ${markdownToText(detail)}`];
      const alert = renderTroubleAlert(message, `${this.#site}/${repo}`);
      if (fix) this.#sayOnce(topic, reason, alert);
      else if (repos.length > 0) this.#sayIfLasting(topic, BLIP_MS, alert);
      else this.noteOutage(message);
    }
    for (const { config } of repos) this.#forget(`repo/${config.name.toLowerCase()}`);
  }

  /** For a run that GitHub did not serve. If the network is what is missing, the alert waits in the outbox. */
  noteOutage(message: string): void {
    const body = `ralph has not been able to use GitHub for over an hour, and keeps trying. ${message}`;
    this.#sayIfLasting("outage", OUTAGE_MS, renderTroubleAlert(body, this.#firstRepoUrl()));
  }

  noteDigestFailure(message: string): void {
    const alert = { title: "⚠️ ralph cannot post its digest", body: message, url: this.#firstRepoUrl() };
    this.#sayIfLasting("digest", BLIP_MS, alert);
  }

  noteOldDaemon(isStuck: boolean): void {
    if (isStuck) this.#sayOnce("old-daemon", "stuck", renderTroubleAlert(OLD_DAEMON_STUCK, this.#firstRepoUrl()));
    else this.#forget("old-daemon");
  }

  /** CI that cannot start is said once, until it has started. */
  noteCi(snapshot: Snapshot, isEveryRepo: boolean): void {
    for (const [topic, alert] of renderCiAlerts(snapshot, isEveryRepo)) {
      if (alert) this.#sayOnce(topic, "not-started", alert);
      else this.#forget(topic);
    }
  }

  /** For what stops a run as a whole, such as a refused token. It is said once, until a run has worked. */
  noteFailure(message: string): void {
    this.#sayOnce("run", message.replace(/\d+/g, ""), renderTroubleAlert(message, this.#firstRepoUrl()));
  }

  noteRecovery(): void {
    this.#forget("run");
    this.#forget("outage");
  }

  /** For what keeps a run or the daemon from starting, such as a broken config. It is said once, until one has started. */
  noteFailedStart(message: string): void {
    this.#sayOnce("start", "failed", renderTroubleAlert(message, this.#firstRepoUrl()));
  }

  /** A run has started with a good config. `error` is what is wrong with one that the daemon has turned down. */
  noteConfig(error: string | null): void {
    saveAlertSettings(this.#store, this.#context.config);
    this.#forget("start");
    const title = "⚠️ ralph keeps to its last good config";
    if (error === null) this.#forget("config");
    else this.#sayOnce("config", "wrong", { title, body: error, url: this.#firstRepoUrl() });
  }

  noteDigest(events: readonly NightEvent[], urls: readonly string[]): void {
    this.#forget("digest");
    const alert = renderDigestAlert(events, urls);
    if (!alert) return;
    this.#queueEvents();
    queueAlert(this.#store, this.#context, alert, { isDigest: true });
  }

  #queueEvents(): void {
    const store = this.#store;
    const unreported = listUnreportedEvents(store, "notified");
    if (unreported.length === 0) return;
    const queue = store.transaction(() => {
      for (const { event } of unreported.filter((it) => deservesAlert(it.event)))
        queueAlert(store, this.#context, renderEventAlert(event, this.#site));
      markReported(store, "notified", unreported);
    });
    queue.immediate();
  }

  /** A topic is spoken of again only when `episode` has changed, or after it was forgotten. */
  #sayOnce(topic: string, episode: string, alert: Alert): void {
    const store = this.#store;
    if (alerted.of(topic).read(store) === episode) return;
    store.transaction(() => {
      alerted.of(topic).write(store, episode);
      queueAlert(store, this.#context, alert);
    })();
    void this.send();
  }

  /** Says it once it has been noted for `patienceMs`, without being forgotten in between. */
  #sayIfLasting(topic: string, patienceMs: number, alert: Alert): void {
    const [record, now] = [lastingSince.of(topic), this.#context.now()];
    const since = record.read(this.#store);
    if (since === null || isInFuture(since, now)) record.write(this.#store, now);
    else if (now - since > patienceMs) this.#sayOnce(topic, "lasting", alert);
  }

  #firstRepoUrl(): string {
    return `${this.#site}/${this.#context.config.repos[0]?.name ?? ""}`;
  }

  #forget(topic: string): void {
    alerted.of(topic).write(this.#store, null);
    lastingSince.of(topic).write(this.#store, null);
  }
}

/** Finished work is told with the digest, and account trouble by the gate that it closes. */
function deservesAlert({ kind, isFailure }: NightEvent): boolean {
  return kind === "asked" || kind === "attention" || isFailure === true;
}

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
