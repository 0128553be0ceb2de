import { chmodSync, existsSync, mkdirSync } from "node:fs";
import * as z from "zod";
import type { Paths } from "../config/paths.ts";
import { openSqlite } from "../system/sqlite.ts";
import { describeError, errorCode } from "../system/user-error.ts";
import { MIGRATIONS } from "./migrations.ts";
import { type Store, StoredRecord } from "./records.ts";
import { explainStorageError, StorageError } from "./storage-error.ts";

/** When the database was found missing from a state folder that had been used. */
export const databaseLostAt = new StoredRecord("database-lost-at", "state", z.number());

/** Opens the database, and creates it if there is none. One of an earlier version is read as it is. */
export function openStore(paths: Paths, now: number): Store {
  ensureStateFolder(paths);
  try {
    const store = openSqlite(paths.database, { timeout: 10_000 });
    useWriteAheadLog(store);
    // A saved report must survive a power cut, or its attempt would be paid for again.
    store.pragma("synchronous = FULL");
    if (versionOf(store) === 0) migrateStore(store, paths, now);
    return store;
  } catch (error) {
    throw explainStorageError(error, paths) ?? error;
  }
}

/** For commands that only look. Null if ralph has not run yet. */
export function openExistingStore(paths: Paths, now: number): Store | null {
  return existsSync(paths.database) ? openStore(paths, now) : null;
}

/** For commands that look, and fill caches as they do. An older ralph may be at work on an older database, so they get a copy of that. */
export function openStoreOrCopy(paths: Paths, now: number): Store {
  const store = openStore(paths, now);
  if (!needsMigration(store)) return store;
  const bytes = store.serialize();
  store.close();
  // These two bytes of the header ask for a write-ahead log, which a database in memory cannot have.
  const copy = openSqlite(bytes.fill(1, 18, 20));
  migrateStore(copy, paths, now);
  return copy;
}

export function needsMigration(store: Store): boolean {
  return versionOf(store) < MIGRATIONS.length;
}

/** Only a run does this to an existing database: a look at the status must not lock out an older ralph that is at work. */
export function migrateStore(store: Store, paths: Paths, now: number): void {
  if (!needsMigration(store)) return;
  const migrate = store.transaction(() => {
    const version = versionOf(store);
    for (const migration of MIGRATIONS.slice(version)) store.exec(migration);
    store.pragma(`user_version = ${MIGRATIONS.length}`);
    if (version === 0 && (existsSync(paths.mirrors) || existsSync(paths.logs))) databaseLostAt.write(store, now);
  });
  migrate.immediate();
}

export function ensureStateFolder({ state }: Paths): void {
  try {
    mkdirSync(state, { recursive: true, mode: 0o700 });
    chmodSync(state, 0o700);
  } catch (error) {
    throw new StorageError("unusable", `The state folder ${state} cannot be used (${describeError(error)}).`, {
      hint: "Make it writable, or point XDG_STATE_HOME at a folder that is.",
    });
  }
}

/** When two processes create the database at once, SQLite refuses one of them without waiting, so ralph waits itself. */
function useWriteAheadLog(store: Store, retries = 50): void {
  try {
    store.pragma("journal_mode = WAL");
  } catch (error) {
    if (errorCode(error) !== "SQLITE_BUSY" || retries === 0) throw error;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
    useWriteAheadLog(store, retries - 1);
  }
}

function versionOf(store: Store): number {
  const version = store.pragma("user_version", { simple: true }) as number;
  if (version <= MIGRATIONS.length) return version;
  throw new StorageError("newer", `${store.name} was written by a newer ralph.`, { hint: "Upgrade ralph." });
}
