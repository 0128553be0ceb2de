import { chmodSync, existsSync, mkdirSync } from "node:fs";
import type { Paths } from "../config/paths.ts";
import { openSqlite, type Sqlite } from "../system/sqlite.ts";
import { describeError, errorCode, UserError } from "../system/user-error.ts";
import { MIGRATIONS } from "./migrations.ts";

export type Store = Sqlite;

/** The record that holds the time at which the database was found missing from a used state folder. */
export const LOST_AT_KEY = "database-lost-at";

/** Opens the database, creating and migrating it as needed. */
export function openStore(paths: Paths, now: number): Store {
  ensureStateFolder(paths);
  return explainingFailure(paths, () => {
    const store = openSqlite(paths.database, { timeout: 10_000 });
    store.pragma("journal_mode = WAL");
    // A saved report must survive a power cut, or its attempt would be paid for again.
    store.pragma("synchronous = FULL");
    if (versionOf(store, paths) < MIGRATIONS.length) store.transaction(() => migrate(store, paths, now)).immediate();
    return store;
  });
}

/** For commands that only look. Null if ralph has not run yet. */
export function openExistingStore(paths: Paths, now: number): Store | null {
  return existsSync(paths.database) ? openStore(paths, now) : null;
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

function versionOf(store: Store, paths: Paths): number {
  const version = store.pragma("user_version", { simple: true }) as number;
  if (version <= MIGRATIONS.length) return version;
  throw new UserError(`${paths.database} was written by a newer ralph.`, { hint: "Upgrade ralph.", exitCode: 1 });
}

function migrate(store: Store, paths: Paths, now: number): void {
  const version = versionOf(store, paths);
  for (const migration of MIGRATIONS.slice(version)) store.exec(migration);
  store.pragma(`user_version = ${MIGRATIONS.length}`);
  if (version === 0 && (existsSync(paths.mirrors) || existsSync(paths.logs))) {
    store.prepare("INSERT INTO records VALUES (?, ?)").run(LOST_AT_KEY, String(now));
  }
}

function explainingFailure<T>(paths: Paths, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw explainStorageError(error, paths) ?? error;
  }
}

/** A full disk or a damaged database as something the owner can act on; null for any other error. */
export function explainStorageError(error: unknown, paths: Paths): UserError | null {
  const code = errorCode(error) ?? "";
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code)) {
    return new UserError(`The database ${paths.database} is damaged.`, {
      hint: `Move it aside: mv "${paths.database}" "${paths.database}.damaged". No commit is lost and nothing is posted twice, but tonight's allowance counts as spent.`,
      exitCode: 1,
      cause: error,
    });
  }
  if (/^(ENOSPC|EDQUOT|SQLITE_FULL|SQLITE_IOERR)/.test(code) || /No space left on device/i.test(describeError(error))) {
    return new UserError(`ralph cannot write to ${paths.state}: the disk is full or failing.`, {
      hint: `Free some space (${paths.packageCaches} is safe to empty), then run again. No commit is lost.`,
      exitCode: 1,
      cause: error,
    });
  }
  return null;
}
