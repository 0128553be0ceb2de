import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { decodeText } from "../../process/files.ts";
import { errorCode } from "../../process/user-error.ts";

const STATE = ".claude/ralph-loop.local.md";

/** The agent may have changed directory, so without the project's root the folders above are searched. */
export function findStateFile(projectDir: string | undefined, cwd: string): string {
  if (projectDir) return join(projectDir, STATE);
  for (let folder = cwd; folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, STATE))) return join(folder, STATE);
  }
  return join(cwd, STATE);
}

/** Empty if there is no loop. */
export function readStateText(file: string): string {
  try {
    return decodeText(readFileSync(file));
  } catch (error) {
    if (errorCode(error) === "ENOENT") return "";
    throw error;
  }
}

/** Atomic, but with no wait for the disk: a session that loses power is over anyway. */
export function writeStateText(file: string, text: string): void {
  const draft = `${file}.${process.pid}.tmp`;
  writeFileSync(draft, text);
  renameSync(draft, file);
}
