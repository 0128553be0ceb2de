import { lstatSync, readFileSync, statSync } from "node:fs";
import { explainingUnreadable, writeAtomically } from "../../system/files.ts";
import { UserError } from "../../system/user-error.ts";
import { readCurrentTag } from "./current-tag.ts";
import { parsePrd } from "./parse-prd.ts";
import type { Prd } from "./prd.ts";

const LARGEST_PRD = 5_000_000;

/** A PRD with the bytes it was read from, which are what ralph edits and restores. */
export interface PrdCopy {
  bytes: Buffer;
  prd: Prd;
}

/** `name` is the file as the person wrote it, for messages. */
export function readPrd(file: string, name = file, currentTag = readCurrentTag(file)): PrdCopy {
  const bytes = readPrdBytes(file, name);
  return { bytes, prd: parsePrd(bytes, name, currentTag) };
}

export function readPrdBytes(file: string, name = file): Buffer {
  const read = (): Buffer => {
    if (statSync(file).size > LARGEST_PRD) throw new Error(`it is over ${LARGEST_PRD / 1e6} MB`);
    return readFileSync(file);
  };
  return explainingUnreadable(name, read, "Correct the path, or make a PRD: ralph prd SPEC.md");
}

/** Keeps the mode. A link is replaced and not followed, since the agent may have planted it. */
export function rewriteFile(file: string, contents: string | Buffer): void {
  const stats = lstatSync(file, { throwIfNoEntry: false });
  writeAtomically(file, contents, stats?.isFile() ? stats.mode : undefined);
}

export function readPrdIfValid(file: string, currentTag?: string | null): PrdCopy | null {
  return unlessRefused(() => readPrd(file, file, currentTag));
}

/** Null in place of a UserError. */
export function unlessRefused<T>(read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    if (error instanceof UserError) return null;
    throw error;
  }
}
