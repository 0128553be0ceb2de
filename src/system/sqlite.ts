import type BetterSqlite3 from "better-sqlite3";
import { packageFile, requireInstalled } from "./package-files.ts";
import { describeError, errorCode, UserError } from "./user-error.ts";

export type Sqlite = BetterSqlite3.Database;

/** Opens a SQLite file, or a copy of one in memory, explaining the usual failure of the native addon. */
export function openSqlite(file: string | Buffer, options: BetterSqlite3.Options = {}): Sqlite {
  checkNodeVersion();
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

/** npm picks the addon's version to suit the Node that installs it. A Node that is too old for that version segfaults. */
function checkNodeVersion(): void {
  const { engines } = requireInstalled("better-sqlite3/package.json") as { engines: { node: string } };
  // The range starts with its oldest major version: ">=22", or "20.x || 22.x".
  const oldest = Number(/\d+/.exec(engines.node)?.[0]);
  if (Number.parseInt(process.versions.node, 10) >= oldest) return;
  throw new UserError(
    `This copy of ralph was installed for Node ${oldest} or later, and ${process.execPath} is Node ${process.versions.node}.`,
    {
      hint: "Start it with the newer Node. To use this one, run `npm uninstall -g ralph-nightly`, and install ralph again.",
      exitCode: 1,
    },
  );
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
