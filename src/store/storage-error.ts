import { join } from "node:path";
import type { Paths } from "../config/paths.ts";
import { readDiskSpace } from "../system/disk.ts";
import { describeError, errorCode, UserError } from "../system/user-error.ts";
import { damagedDatabase } from "./records.ts";

/** The database as a whole cannot be used, so nothing can be stored about that either. */
export class StorageError extends UserError {
  readonly kind: "full" | "damaged" | "newer" | "unusable";

  constructor(kind: StorageError["kind"], message: string, options: { hint: string; cause?: unknown }) {
    super(message, { ...options, exitCode: 1 });
    this.kind = kind;
  }
}

/** An empty file that is there while the last run could not write. */
export function fullDiskMark({ state }: Paths): string {
  return join(state, "cannot-write");
}

/** A full disk or a damaged database as something the owner can act on; null for any other error. */
export function explainStorageError(error: unknown, paths: Paths): StorageError | null {
  if (error instanceof StorageError) return error;
  const code = errorCode(error) ?? "";
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code)) {
    const { message, hint } = damagedDatabase(paths.database);
    return new StorageError("damaged", message, { hint, cause: error });
  }
  if (/^SQLITE_(FULL|IOERR)|^(ENOSPC|EDQUOT)/.test(code)) return fullDisk(paths, error);
  // If there is room again, it was one step that needed too much, and only that step has failed.
  const mayBeFull = /^SQLITE_CANTOPEN/.test(code) || /No space left on device/i.test(describeError(error));
  if (mayBeFull && readDiskSpace(paths.state).level !== "enough") return fullDisk(paths, error);
  if (!/^SQLITE_(CANTOPEN|READONLY)/.test(code)) return null;
  const hint = "Make it and its folder writable.";
  return new StorageError("unusable", `ralph cannot write to ${paths.database}.`, { hint, cause: error });
}

export function fullDisk(paths: Paths, cause?: unknown): StorageError {
  return new StorageError("full", `ralph cannot write to ${paths.state}: the disk is full or failing.`, {
    hint: `Free some space (${paths.packageCaches} is safe to empty), then run again. No commit is lost.`,
    cause,
  });
}
