import { renameSync, writeFileSync } from "node:fs";

/** Atomic for a reader and across a kill, but with no wait for the disk. For a file that is soon written again. */
export function replaceFile(file: string, text: string, mode = 0o644): void {
  const draft = `${file}.${process.pid}.tmp`;
  writeFileSync(draft, text, { mode });
  renameSync(draft, file);
}
