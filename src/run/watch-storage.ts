import { rmSync } from "node:fs";
import type { ProcessContext } from "../config/context.ts";
import { explainStorageError, fullDiskMark, StorageError } from "../store/storage-error.ts";
import { readDiskSpace } from "../system/disk.ts";
import { forgetStorageTrouble, markDiskFull, reportStorageTrouble } from "./alerts/storage-alerts.ts";
import type { RunResult } from "./render-run.ts";

/** Tells the owner if `run` fails for its disk or its database, or holds work for lack of space. */
export async function watchingStorage(context: ProcessContext, run: () => Promise<RunResult>): Promise<RunResult> {
  const { paths } = context;
  try {
    const result = await run();
    if (result.ended === "locked") return result;
    rmSync(fullDiskMark(paths), { force: true });
    if (result.holds.some(({ reason }) => reason === "disk-full")) {
      const message = `The disk that holds ${paths.state} is nearly full, so no job starts.`;
      const hint = "Free some space. ralph has deleted what it can of its own, and goes on by itself.";
      await reportStorageTrouble(new StorageError("full", message, { hint }), context);
    } else if (readDiskSpace(paths.state).level === "enough") forgetStorageTrouble(paths);
    return result;
  } catch (error) {
    const trouble = explainStorageError(error, paths);
    if (trouble?.kind === "full") markDiskFull(paths);
    if (trouble) await reportStorageTrouble(trouble, context);
    throw trouble ?? error;
  }
}
