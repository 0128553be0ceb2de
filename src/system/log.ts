import { styleText } from "node:util";
import { type Logger, pino } from "pino";
import { terminalText } from "../text/plain-text.ts";
import type { Secrets } from "./secrets.ts";

export type Log = Logger;

interface LogOptions {
  write(text: string): void;
  /** Lines for a person instead of JSON. */
  readable: boolean;
  colour: boolean;
  level: "debug" | "info" | "silent";
  secrets: Secrets;
}

interface Entry {
  level: string;
  time: string;
  msg?: string;
}

const COLOURS: Record<string, "red" | "yellow" | "dim"> = { error: "red", warn: "yellow", debug: "dim" };

/** Redaction works on the finished line, so that it covers every field and every nested error. */
export function createLog({ write, readable, colour, level, secrets }: LogOptions): Log {
  const format = (line: string): string => (readable ? readableLine(JSON.parse(line) as Entry, colour) : line);
  return pino(
    {
      level,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    { write: (line: string) => write(secrets.redact(format(line))) },
  );
}

function readableLine(entry: Entry, colour: boolean): string {
  const time = new Date(entry.time).toTimeString().slice(0, 8);
  const text = terminalText(`${entry.level === "info" ? "" : `${entry.level}: `}${entry.msg ?? ""}`);
  const tint = COLOURS[entry.level];
  if (!colour) return `${time} ${text}\n`;
  return `${styleText("dim", time)} ${tint ? styleText(tint, text) : text}\n`;
}
