import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { errorCode } from "../../system/user-error.ts";
import { decodeText } from "../../text/encoding.ts";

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
