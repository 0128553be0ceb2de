import type { Paths } from "../../config/paths.ts";
import type { NotifyConfig } from "../../config/stored-settings.ts";
import { channelsOf } from "../../notify/alert.ts";
import { readOutbox } from "../../run/alerts/outbox.ts";
import { openExistingStore } from "../../store/database.ts";
import { count } from "../../text/plain-text.ts";
import { type Check, failure, ok, warn } from "../check.ts";

const NAME = "Alerts";

/** A channel that fails cannot say so itself. This sends nothing: it reads how the last tries went. */
export function checkAlerts(notify: NotifyConfig, paths: Paths, now: number): Check[] {
  const channels = channelsOf(notify);
  if (channels.length === 0) {
    const detail = "none are set up, and GitHub does not notify you of questions posted with your own token.";
    return [warn(NAME, detail, "Run: ralph init --ntfy TOPIC, or set a channel under `notify`.")];
  }
  try {
    const store = openExistingStore(paths, now);
    const failing = channels.flatMap((channel) => {
      const outbox = store && readOutbox(store, channel);
      if (!outbox?.error) return [];
      const detail = `notify.${channel} failed, and holds ${count(outbox.waiting.length, "unsent alert")}: ${outbox.error}`;
      return [
        warn(NAME, detail, `Mend notify.${channel}; ralph tries it again by itself. To send a test, run: ralph init`),
      ];
    });
    store?.close();
    return failing.length > 0 ? failing : [ok(NAME, channels.join(", "))];
  } catch (error) {
    return [failure(NAME, error, "Mend the failures above first.")];
  }
}
