import type BetterSqlite3 from "better-sqlite3";
import { packageFile, requireInstalled } from "./package-files.ts";
import { describeError, UserError } from "./user-error.ts";

export type Sqlite = BetterSqlite3.Database;

/** Opens a SQLite file, explaining the usual failure of the native addon. */
export function openSqlite(file: string, options: BetterSqlite3.Options = {}): Sqlite {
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
