import { type NightEvent, nightEventSchema } from "../model/event.ts";
import { parseState, type Store } from "./records.ts";

export interface StoredEvent {
  key: string;
  at: number;
  event: NightEvent;
}

/** The two ways in which an event is reported. Each is a column that says whether it has been. */
type Audience = "digested" | "notified";

/** Does nothing if an event with this key was recorded before. */
export function saveEvent(store: Store, { key, at, event }: StoredEvent): void {
  store.prepare("INSERT OR IGNORE INTO events (key, at, event) VALUES (?, ?, ?)").run(key, at, JSON.stringify(event));
}

export function listUnreportedEvents(store: Store, audience: Audience): StoredEvent[] {
  return store
    .prepare<[], { key: string; at: number; json: string }>(
      `SELECT key, at, event AS json FROM events WHERE NOT ${audience} ORDER BY id`,
    )
    .all()
    .map(({ key, at, json }) => ({ key, at, event: parseState(store, `the event ${key}`, json, nightEventSchema) }));
}

export function markReported(store: Store, audience: Audience, events: readonly StoredEvent[]): void {
  const update = store.prepare(`UPDATE events SET ${audience} = 1 WHERE key = ?`);
  store.transaction(() => {
    for (const { key } of events) update.run(key);
  })();
}
