import { closeSync, fstatSync, openSync, readSync } from "node:fs";

const TOOL_CALL = /"type":\s*"tool_use"/;
/** Only work with tools writes this much in one iteration. */
const MOST_BYTES = 4_000_000;

/** Whether the transcript has gained a tool call since it was `seen` bytes long. Null if it cannot be read. */
export function readToolUse(transcript: string, seen: number): { usedTool: boolean; bytes: number } | null {
  let file: number | undefined;
  try {
    file = openSync(transcript, "r");
    const { size } = fstatSync(file);
    if (size < seen || size - seen > MOST_BYTES) return { usedTool: true, bytes: size };
    const added = Buffer.alloc(size - seen);
    readSync(file, added, 0, added.length, seen);
    return { usedTool: TOOL_CALL.test(added.toString("latin1")), bytes: size };
  } catch {
    return null;
  } finally {
    if (file !== undefined) closeSync(file);
  }
}
