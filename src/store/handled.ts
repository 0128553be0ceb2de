import type { Store } from "./database.ts";

export function saveHandled(store: Store, repoId: string, pull: number, ids: readonly string[]): void {
  const insert = store.prepare("INSERT OR IGNORE INTO handled VALUES (?, ?, ?)");
  store.transaction(() => {
    for (const id of ids) insert.run(repoId, pull, id);
  })();
}

export function listHandled(store: Store, repoId: string, pull: number): string[] {
  return store
    .prepare<[string, number], string>("SELECT feedback FROM handled WHERE repo_id = ? AND number = ?")
    .pluck()
    .all(repoId, pull);
}
