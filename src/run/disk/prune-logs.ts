import { rmSync } from "node:fs";
import { basename } from "node:path";
import type { Paths } from "../../config/paths.ts";
import { type FileEntry, listFiles, listSubfolders } from "./list-files.ts";

const LOGS_BYTES = 1024 ** 3;

/** Newest first. It leaves out the logs of a session whose workspace is kept, since its job may need the transcript. */
export function listSpareLogs(paths: Paths): FileEntry[] {
  const kept = new Set(
    listSubfolders(paths.workspaces)
      .flatMap(listSubfolders)
      .map((dir) => basename(dir)),
  );
  return [...listFiles(paths.logs)]
    .filter(({ path }) => !kept.has(basename(path).replace(/\.\w+$/, "")))
    .sort((a, b) => b.changedAt - a.changedAt);
}

export function readLastLogTime(paths: Paths): number {
  return [...listFiles(paths.logs)].reduce((latest, { changedAt }) => Math.max(latest, changedAt), 0);
}

/** Removes the spare logs that are older than `oldest`, or beyond the total size. */
export function pruneLogs(paths: Paths, oldest: number): void {
  let total = 0;
  for (const { path, bytes, changedAt } of listSpareLogs(paths)) {
    total += bytes;
    if (total > LOGS_BYTES || changedAt < oldest) rmSync(path, { force: true });
  }
}
