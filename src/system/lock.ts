import { openSqlite } from "./sqlite.ts";
import { errorCode } from "./user-error.ts";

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
