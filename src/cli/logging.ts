import { createLog, type Log } from "../process/log.ts";
import { hasColour, secrets } from "./terminal.ts";

/** Readable in a terminal and JSON otherwise, unless RALPH_LOG_FORMAT says `text` or `json`. */
export function stderrLog(): Log {
  const { RALPH_LOG_FORMAT: format, RALPH_LOG_LEVEL: level } = process.env;
  return createLog({
    write: (text) => process.stderr.write(text),
    readable: format ? format === "text" : process.stderr.isTTY === true,
    colour: hasColour(process.stderr),
    level: level === "debug" ? "debug" : "info",
    secrets,
  });
}
