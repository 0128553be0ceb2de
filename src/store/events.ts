import type { Store } from "./database.ts";

export interface StoredEvent<T> {
  key: string;
  at: number;
  event: T;
}

/** Who has yet to be told of an event. */
export type Audience = "digested" | "notified";

/** False if an event with this key was recorded before. */
export function saveEvent<T>(store: Store, { key, at, event }: StoredEvent<T>): boolean {
  return (
    store.prepare("INSERT OR IGNORE INTO events (key, at, event) VALUES (?, ?, ?)").run(key, at, JSON.stringify(event))
      .changes > 0
  );
}

export function listUntoldEvents<T>(store: Store, audience: Audience): StoredEvent<T>[] {
  const rows = store
    .prepare<[], StoredEvent<string>>(`SELECT key, at, event FROM events WHERE NOT ${audience} ORDER BY id`)
    .all();
  return rows.map((row) => ({ ...row, event: JSON.parse(row.event) as T }));
}

export function markTold(store: Store, audience: Audience, keys: readonly string[]): void {
  const update = store.prepare(`UPDATE events SET ${audience} = 1 WHERE key = ?`);
  store.transaction(() => {
    for (const key of keys) update.run(key);
  })();
}
