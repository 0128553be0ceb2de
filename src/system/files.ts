import { mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { decodeText } from "../text/encoding.ts";
import { describeError, errorCode, UserError } from "./user-error.ts";

/** Reads a file that a person wrote, whatever their editor did: a BOM, UTF-16, CRLF. `what` names it in errors. */
export function readTextFile(file: string, what: string, maxBytes: number): string {
  const name = `The ${what} ${file}`;
  const { size } = explainingUnreadable(name, () => statSync(file));
  if (size > maxBytes) {
    throw new UserError(`${name} is ${size} bytes, and the limit is ${maxBytes}.`, {
      hint: "Check that it is the right file, or shorten it.",
    });
  }
  return decodeText(explainingUnreadable(name, () => readFileSync(file))).replace(/\r\n?/g, "\n");
}

/** Turns a failure to read the file that `name` describes into an error with a fix. */
export function explainingUnreadable<T>(
  name: string,
  read: () => T,
  hint = "Correct the path, or create the file.",
): T {
  try {
    return read();
  } catch (error) {
    if (error instanceof UserError) throw error;
    const cause = errorCode(error) === "ENOENT" ? "does not exist" : `cannot be read (${describeError(error)})`;
    throw new UserError(`${name} ${cause}.`, { hint, cause: error });
  }
}

/** A reader sees the old contents or the new, never a part. */
export function writeAtomically(file: string, contents: string | Uint8Array, mode = 0o644): void {
  mkdirSync(dirname(file), { recursive: true });
  const draft = `${file}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, contents, { mode, flush: true });
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Atomic for a reader and across a kill, but with no wait for the disk. For a file that is soon written again. */
export function writeQuickly(file: string, text: string | Uint8Array, mode = 0o644): void {
  const draft = `${file}.${process.pid}.tmp`;
  writeFileSync(draft, text, { mode });
  renameSync(draft, file);
}
