import { renameSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { Paths } from "../../config/paths.ts";
import { CACHES } from "../../sandbox/toolchains.ts";
import { readDiskSpace } from "../../system/disk.ts";
import { removeFolder } from "../../workspace/untrusted-files.ts";
import { listFiles, listSubfolders } from "./list-files.ts";

const CACHES_BYTES = 10 * 1024 ** 3;
const SHARE_OF_DISK = 0.2;
const DISCARDED = ".discarded";

/** One repo's package caches. */
interface Cache {
  dir: string;
  bytes: number;
  usedAt: number;
}

/** The most recently used first. */
export function listCaches(paths: Paths): Cache[] {
  const caches = listSubfolders(paths.packageCaches).map((dir) => {
    // A job that only reads a cache leaves no trace in it, but makes and removes a workspace.
    const lastJob = statSync(join(paths.workspaces, basename(dir)), { throwIfNoEntry: false });
    const cache = { dir, bytes: 0, usedAt: lastJob?.mtimeMs ?? 0 };
    for (const { bytes, changedAt } of listFiles(dir)) {
      cache.bytes += bytes;
      cache.usedAt = Math.max(cache.usedAt, changedAt);
    }
    return cache;
  });
  return caches.sort((a, b) => b.usedAt - a.usedAt);
}

/** Removes the caches that were last used before `oldest`, or that do not fit under the cap. No job may be running. */
export async function pruneCaches(paths: Paths, oldest: number): Promise<void> {
  await removeLegacyCaches(paths);
  let room = Math.min(CACHES_BYTES, readDiskSpace(paths.state).totalBytes * SHARE_OF_DISK || Infinity);
  for (const { dir, bytes, usedAt } of listCaches(paths)) {
    if (bytes > room || usedAt < oldest || dir.endsWith(DISCARDED)) await removeCache(dir);
    else room -= bytes;
  }
}

/** A repo's caches are in a folder for each `sandbox.network`. Any beside those are an older release's, which let the agent write to them. */
async function removeLegacyCaches(paths: Paths): Promise<void> {
  const folders = listSubfolders(paths.packageCaches).flatMap(listSubfolders);
  for (const dir of folders) if (CACHES.some(({ name }) => name === basename(dir))) await removeFolder(dir);
}

/** It is moved aside first, because a package manager trusts the half of a cache that a kill would leave. */
export async function removeCache(dir: string): Promise<void> {
  const aside = dir.endsWith(DISCARDED) ? dir : `${dir}${DISCARDED}`;
  try {
    renameSync(dir, aside);
  } catch {
    // Even a new name can be too much for a full disk.
    await removeFolder(dir);
  }
  await removeFolder(aside);
}
