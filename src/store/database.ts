import { chmodSync, existsSync, mkdirSync } from "node:fs";
import * as z from "zod";
import type { Paths } from "../config/paths.ts";
import { openSqlite } from "../system/sqlite.ts";
import { describeError, errorCode, UserError } from "../system/user-error.ts";
import { MIGRATIONS } from "./migrations.ts";
import { damagedDatabase, type Store, StoredRecord } from "./records.ts";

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

/** Only a run does this to an existing database: a look at the status must not lock out an older ralph that is at work. */
export function migrateStore(store: Store, paths: Paths, now: number): void {
  if (versionOf(store) === MIGRATIONS.length) return;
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
    throw new UserError(`The state folder ${state} cannot be used (${describeError(error)}).`, {
      hint: "Make it writable, or point XDG_STATE_HOME at a folder that is.",
      exitCode: 1,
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
  throw new UserError(`${store.name} was written by a newer ralph.`, { hint: "Upgrade ralph.", exitCode: 1 });
}

/** A full disk or a damaged database as something the owner can act on; null for any other error. */
export function explainStorageError(error: unknown, paths: Paths): UserError | null {
  const code = errorCode(error) ?? "";
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code)) return damagedDatabase(paths.database, "", error);
  if (/^(ENOSPC|EDQUOT|SQLITE_FULL|SQLITE_IOERR)/.test(code) || /No space left on device/i.test(describeError(error))) {
    return new UserError(`ralph cannot write to ${paths.state}: the disk is full or failing.`, {
      hint: `Free some space (${paths.packageCaches} is safe to empty), then run again. No commit is lost.`,
      exitCode: 1,
      cause: error,
    });
  }
  return null;
}
