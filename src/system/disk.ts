import { type StatsFs, statfsSync } from "node:fs";

const MB = 1024 ** 2;

interface DiskSpace {
  totalBytes: number;
  freeBytes: number;
  /** What a job needs to start. A small disk is asked for less. */
  neededBytes: number;
  /** "low" is less than a job needs, and "full" is too little to save anything. */
  level: "enough" | "low" | "full";
}

/** Of the disk that holds `folder`. A file system that gives no figures counts as having enough. */
export function readDiskSpace(folder: string): DiskSpace {
  const { bsize = 0, blocks = 0, bavail = 0, files = 0, ffree = 0 } = tryStatfs(folder) ?? {};
  const [totalBytes, freeBytes] = [blocks * bsize, bavail * bsize];
  const neededBytes = Math.min(1024 * MB, totalBytes / 10);
  // A disk is also full when it has room for no more files.
  const hasLessThan = (share: number): boolean =>
    freeBytes < neededBytes * share || ffree < Math.min(10_000, files / 10) * share;
  return { totalBytes, freeBytes, neededBytes, level: hasLessThan(0.02) ? "full" : hasLessThan(1) ? "low" : "enough" };
}

function tryStatfs(folder: string): StatsFs | null {
  try {
    return statfsSync(folder);
  } catch {
    return null;
  }
}
