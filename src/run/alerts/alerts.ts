import type { NightEvent } from "../../model/event.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Alert } from "../../notify/alert.ts";
import { TOKEN_REFUSED } from "../../observe/list-repos.ts";
import { lastSuccess } from "../../store/backoffs.ts";
import type { Store } from "../../store/database.ts";
import { listUntoldEvents, markTold } from "../../store/events.ts";
import { deleteRecord, readRecord, writeRecord } from "../../store/records.ts";
import { describeError } from "../../system/user-error.ts";
import { markdownToText } from "../../text/parse.ts";
import type { ClosedGate } from "../../usage/plan-gate.ts";
import { type AlertOptions, emptyOutboxes, queueAlert, saveAlertSettings } from "./outbox.ts";
import { renderDigestAlert, renderEventAlert, renderTroubleAlert, siteOf } from "./render-alerts.ts";

/** One run's alerts. They are stored before they are sent, and sending never holds up or fails the work. */
export class Alerts {
  readonly #store: Store;
  readonly #options: AlertOptions;
  readonly #site: string;
  #sending: Promise<void> = Promise.resolve();

  constructor(store: Store, options: AlertOptions) {
    this.#store = store;
    this.#options = options;
    this.#site = siteOf(options.config.github.api_url);
  }

  /** Sends what has happened since the last call, and what was waiting. It never rejects. */
  send(): Promise<void> {
    this.#sending = this.#sending
      .then(() => {
        this.#queueEvents();
        return emptyOutboxes(this.#store, this.#options);
      })
      .catch((error: unknown) => this.#options.log.warn(`Alerts could not be sent: ${describeError(error)}`));
    return this.#sending;
  }

  /** Account trouble is said once, until a job has succeeded again. A threshold doing its job is no trouble. */
  noteGate({ cause, detail, failure }: ClosedGate, url: string): void {
    if (!failure && cause !== "plan-limit" && cause !== "extra-usage") return;
    this.#sayOnce(`gate/${cause}`, String(lastSuccess(this.#store)), renderTroubleAlert(detail, url));
  }

  /** A repo that cannot be reached may be back in a minute. Any other trouble with it needs the owner. */
  noteRepos({ repos, troubles }: Snapshot): void {
    for (const { repo, reason, detail } of troubles) {
      if (reason === "repo-unreadable" && detail !== TOKEN_REFUSED) continue;
      const alert = renderTroubleAlert(`${repo}: ${markdownToText(detail)}`, `${this.#site}/${repo}`);
      this.#sayOnce(`repo/${repo.toLowerCase()}`, reason, alert);
    }
    for (const { config } of repos) this.#forget(`repo/${config.name.toLowerCase()}`);
  }

  /** For what stops a run as a whole, such as a refused token. It is said once, until a run has worked. */
  noteFailure(message: string): void {
    this.#sayOnce("run", message.replace(/\d+/g, ""), renderTroubleAlert(message, this.#firstRepoUrl()));
  }

  noteRecovery(): void {
    this.#forget("run");
  }

  /** For what keeps a run or the daemon from starting, such as a broken config. It is said once, until one has started. */
  noteFailedStart(message: string): void {
    this.#sayOnce("start", "failed", renderTroubleAlert(message, this.#firstRepoUrl()));
  }

  /** A run has started with a good config. `error` is what is wrong with one that the daemon has turned down. */
  noteConfig(error: string | null): void {
    saveAlertSettings(this.#store, this.#options.config);
    this.#forget("start");
    const title = "⚠️ ralph keeps to its last good config";
    if (error === null) this.#forget("config");
    else this.#sayOnce("config", "wrong", { title, body: error, url: this.#firstRepoUrl() });
  }

  noteDigest(events: readonly NightEvent[], urls: readonly string[]): void {
    const alert = renderDigestAlert(events, urls);
    if (!alert) return;
    this.#queueEvents();
    queueAlert(this.#store, this.#options, alert, { isDigest: true });
  }

  #queueEvents(): void {
    const store = this.#store;
    const untold = listUntoldEvents<NightEvent>(store, "notified");
    if (untold.length === 0) return;
    const queue = store.transaction(() => {
      for (const { event } of untold.filter((it) => needsOwner(it.event)))
        queueAlert(store, this.#options, renderEventAlert(event, this.#site));
      markTold(
        store,
        "notified",
        untold.map(({ key }) => key),
      );
    });
    queue.immediate();
  }

  /** A topic is spoken of again only when `episode` has changed, or after it was forgotten. */
  #sayOnce(topic: string, episode: string, alert: Alert): void {
    const store = this.#store;
    if (readRecord<string>(store, `alerted:${topic}`) === episode) return;
    store.transaction(() => {
      writeRecord(store, `alerted:${topic}`, episode);
      queueAlert(store, this.#options, alert);
    })();
    void this.send();
  }

  #firstRepoUrl(): string {
    return `${this.#site}/${this.#options.config.repos[0]?.name ?? ""}`;
  }

  #forget(topic: string): void {
    if (readRecord(this.#store, `alerted:${topic}`) !== null) deleteRecord(this.#store, `alerted:${topic}`);
  }
}

/** Finished work is told with the digest, and account trouble by the gate that it closes. */
function needsOwner({ kind, isFailure }: NightEvent): boolean {
  return kind === "asked" || kind === "attention" || isFailure === true;
}
