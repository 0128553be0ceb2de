import type BetterSqlite3 from "better-sqlite3";
import { packageFile, requireInstalled } from "./package-files.ts";
import { describeError, errorCode, UserError } from "./user-error.ts";

export type Sqlite = BetterSqlite3.Database;

/** Opens a SQLite file, or a copy of one in memory, explaining the usual failure of the native addon. */
export function openSqlite(file: string | Buffer, options: BetterSqlite3.Options = {}): Sqlite {
  const Database = requireInstalled("better-sqlite3") as typeof BetterSqlite3;
  try {
    return new Database(file, options);
  } catch (error) {
    if (!/NODE_MODULE_VERSION|bindings file|did not self-register/.test(describeError(error))) throw error;
    throw new UserError(`ralph's SQLite addon is not built for Node ${process.versions.node}.`, {
      hint: `It must be rebuilt after a major Node upgrade. Run: cd "${packageFile("")}" && npm rebuild better-sqlite3`,
      exitCode: 1,
      cause: error,
    });
  }
}

export interface Lock {
  release(): void;
}

/**
 * Takes the lock, or returns null if another process holds it. An exclusive SQLite transaction is an fcntl lock:
 * the kernel drops it when its holder dies, and children do not inherit it.
 */
export function tryLock(file: string, waitMs = 0): Lock | null {
  const database = openSqlite(file, { timeout: waitMs });
  try {
    database.pragma("journal_mode = MEMORY");
    database.exec("BEGIN EXCLUSIVE");
    return { release: () => void database.close() };
  } catch (error) {
    database.close();
    if (errorCode(error) === "SQLITE_BUSY") return null;
    throw error;
  }
}
