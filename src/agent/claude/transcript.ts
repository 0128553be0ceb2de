import { closeSync, createReadStream, mkdirSync, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { parseFields } from "../../system/json-fields.ts";
import { LineSplitter } from "../../system/lines.ts";
import { errorCode } from "../../system/user-error.ts";
import type { SessionEvent, SessionResult } from "../api/session.ts";
import { parseEvents } from "./parse-events.ts";
import { addToTally, emptyTally, OWN_NOTE, parseResult, reportedDuration } from "./parse-result.ts";

const LARGEST_TRANSCRIPT = 64 * 1024 * 1024;

/** Writes lines as they come, so that a kill loses none. A failing disk costs the transcript, never the session. */
export class TranscriptWriter {
  #file: number | null = null;
  #size = 0;

  constructor(path: string | null) {
    if (path === null) return;
    try {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      this.#file = openSync(path, "w", 0o600);
    } catch {
      this.close();
    }
  }

  /** Past the size limit only `essential` lines are kept, which are those that say how the session ended. */
  write(line: string, essential: boolean): void {
    if (this.#size > LARGEST_TRANSCRIPT * (essential ? 1.25 : 1)) return;
    const wasWithinLimit = this.#size <= LARGEST_TRANSCRIPT;
    this.#append(line);
    if (wasWithinLimit && this.#size > LARGEST_TRANSCRIPT) {
      this.#append(JSON.stringify({ type: OWN_NOTE, note: "The transcript is full. Only the ending follows." }));
    }
  }

  close(): void {
    const file = this.#file;
    this.#file = null;
    try {
      if (file !== null) closeSync(file);
    } catch {
      // Some file systems report a full disk only now.
    }
  }

  #append(line: string): void {
    if (this.#file === null) return;
    try {
      const bytes = Buffer.from(`${line}\n`);
      writeFileSync(this.#file, bytes);
      this.#size += bytes.length;
    } catch {
      this.close();
    }
  }
}

/** The result of a session that ended just before ralph was killed. Null if it did not get as far as a result. */
export async function readFinishedSession(file: string): Promise<SessionResult | null> {
  let tally = emptyTally();
  const lines = new LineSplitter((line) => {
    tally = addToTally(tally, parseFields(line) ?? {});
  });
  try {
    for await (const chunk of createReadStream(file)) lines.push(chunk);
  } catch (error) {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return null;
    throw error;
  }
  lines.flush();
  return tally.result ? parseResult(tally, "", reportedDuration(tally)) : null;
}

/** The events in one line of a transcript. */
export function parseTranscriptLine(line: string): SessionEvent[] {
  return parseEvents(parseFields(line) ?? {});
}
