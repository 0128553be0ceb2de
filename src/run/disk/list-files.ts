import { type Dirent, lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";

export interface FileEntry {
  path: string;
  bytes: number;
  changedAt: number;
}

/** All files below a folder. It follows no link, since an agent may have written there. */
export function* listFiles(folder: string): Generator<FileEntry> {
  for (const entry of listEntries(folder)) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) yield* listFiles(path);
    else yield* readEntry(path);
  }
}

/** The paths of the folders in a folder. */
export function listSubfolders(folder: string): string[] {
  return listEntries(folder).flatMap((entry) => (entry.isDirectory() ? join(folder, entry.name) : []));
}

// What is missing or cannot be read is left out.

function listEntries(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

function readEntry(path: string): FileEntry[] {
  try {
    const { size, blocks, mtimeMs } = lstatSync(path);
    return [{ path, bytes: Math.max(size, blocks * 512), changedAt: mtimeMs }];
  } catch {
    return [];
  }
}
