import * as fs from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { runProgram } from "../system/run-program.ts";

// ralph's own process is not confined. In a folder that the repo or the agent wrote, any name may be a link to the
// owner's files, or a pipe that never ends. These functions follow no link.

/** A regular file's bytes. Null if it is anything else, or larger than `maxBytes`. */
export function readRegularFile(root: string, path: string, maxBytes: number): Buffer | null {
  const stats = statInside(root, path);
  if (!stats?.isFile() || stats.size > maxBytes) return null;
  let descriptor: number | undefined;
  try {
    descriptor = fs.openSync(join(root, path), fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK);
    return fs.readFileSync(descriptor);
  } catch {
    return null;
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
}

/** Null if nothing is there, or if the way to it is not all real folders. */
export function statInside(root: string, path: string): fs.Stats | null {
  if (dirname(path) !== "." && !statInside(root, dirname(path))?.isDirectory()) return null;
  try {
    return fs.lstatSync(join(root, path));
  } catch {
    return null;
  }
}

/** Writes a file, replacing whatever is at its place or stands in for one of its folders. */
export function replaceFile(root: string, path: string, contents: string | Buffer, mode = 0o644): void {
  ensureFolder(root, dirname(path));
  fs.rmSync(join(root, path), { recursive: true, force: true });
  fs.writeFileSync(join(root, path), contents, { flag: "wx", mode });
}

export function ensureFolder(root: string, path: string): void {
  if (path === "." || statInside(root, path)?.isDirectory()) return;
  ensureFolder(root, dirname(path));
  fs.rmSync(join(root, path), { force: true });
  fs.mkdirSync(join(root, path));
}

/** Removes git's lock files from a folder and those below it, apart from `skip`. */
export function removeLockFiles(folder: string, skip: string): void {
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    if (entry.name.endsWith(".lock")) fs.rmSync(join(folder, entry.name), { recursive: true, force: true });
    else if (entry.isDirectory() && entry.name !== skip) removeLockFiles(join(folder, entry.name), skip);
  }
}

/** Sets the time of all files below a folder. One whose name is not UTF-8 keeps its own. */
export function backdateFiles(folder: string, seconds: number): void {
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    if (entry.name.includes("\uFFFD")) continue;
    if (entry.isDirectory()) backdateFiles(`${folder}/${entry.name}`, seconds);
    else fs.lutimesSync(`${folder}/${entry.name}`, seconds, seconds);
  }
}

/** Sets a regular file's time two seconds back. */
export function backdateFile(root: string, path: string): void {
  const stats = statInside(root, path);
  if (stats?.isFile()) fs.lutimesSync(join(root, path), stats.atime, stats.mtimeMs / 1000 - 2);
}

/** Removes a folder, also one with read-only folders in it, as Go's module cache has. */
export async function removeFolder(folder: string): Promise<void> {
  if (!fs.lstatSync(folder, { throwIfNoEntry: false })) return;
  // The system's `rm` is several times as fast as Node's on a whole checkout.
  const remove = { command: "rm", args: ["-rf", "--", resolve(folder)], cwd: "/", env: {} };
  if ((await runProgram(remove, { timeoutMs: 600_000, keepsOrphans: true })).code === 0) return;
  makeWritable(folder);
  await rm(folder, { recursive: true, force: true, maxRetries: 3 });
}

function makeWritable(folder: string): void {
  try {
    if (!fs.lstatSync(folder).isDirectory()) return;
    fs.chmodSync(folder, 0o700);
    for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
      if (entry.isDirectory()) makeWritable(join(folder, entry.name));
    }
  } catch {
    // The removal that follows reports what is really stuck.
  }
}
