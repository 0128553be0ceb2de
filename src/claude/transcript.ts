import { createReadStream } from "node:fs";
import { errorCode } from "../process/user-error.ts";
import { parseFields } from "./fields.ts";
import { LineSplitter } from "./lines.ts";
import { parseEvents, type SessionEvent } from "./parse-events.ts";
import { parseResult, type SessionResult } from "./parse-result.ts";
import { addToTally, emptyTally, reportedDuration } from "./tally.ts";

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
