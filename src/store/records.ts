import type { Store } from "./database.ts";

// Nothing but ralph writes these, so the type that a caller names is the type it stored.

export function readRecord<T>(store: Store, key: string): T | null {
  const value = store.prepare<[string], string>("SELECT value FROM records WHERE key = ?").pluck().get(key);
  return value === undefined ? null : (JSON.parse(value) as T);
}

export function writeRecord<T>(store: Store, key: string, value: T): void {
  store
    .prepare("INSERT INTO records VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value")
    .run(key, JSON.stringify(value));
}

export function deleteRecord(store: Store, key: string): void {
  store.prepare("DELETE FROM records WHERE key = ?").run(key);
}

/** Every record whose key starts with `prefix`, by the rest of its key. */
export function listRecords<T>(store: Store, prefix: string): Map<string, T> {
  const rows = store
    .prepare<[string, string], { key: string; value: string }>(
      "SELECT key, value FROM records WHERE key >= ? AND key < ?",
    )
    .all(prefix, `${prefix}\u{10ffff}`);
  return new Map(rows.map(({ key, value }) => [key.slice(prefix.length), JSON.parse(value) as T]));
}
