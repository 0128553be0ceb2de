// Saves a folder as JSON, and restores it.
import { isUtf8 } from "node:buffer";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Contents by relative path. A string is a text file, and null is an empty folder. */
export type Folder = Record<string, string | { base64: string } | null>;

export function readFolder(dir: string, isWanted = (_path: string) => true): Folder {
  const folder: Folder = {};
  for (const path of readdirSync(dir, { recursive: true, encoding: "utf8" }).filter(isWanted).sort()) {
    const file = join(dir, path);
    if (statSync(file).isFile()) {
      const bytes = readFileSync(file);
      folder[path] = isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString("base64") };
    } else if (readdirSync(file).length === 0) {
      folder[path] = null;
    }
  }
  return folder;
}

/** Only the owner may read what is written, since ralph expects that of its token file. */
export function writeFolder(dir: string, folder: Folder): void {
  for (const [path, content] of Object.entries(folder)) {
    const file = join(dir, path);
    mkdirSync(content === null ? file : dirname(file), { recursive: true, mode: 0o700 });
    if (content === null) continue;
    writeFileSync(file, typeof content === "string" ? content : Buffer.from(content.base64, "base64"), { mode: 0o600 });
  }
}
