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
