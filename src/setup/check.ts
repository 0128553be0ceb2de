import { styleText } from "node:util";
import { describeError, UserError } from "../system/user-error.ts";
import { oneLine, terminalText } from "../text/plain-text.ts";

/** One finding about the set-up. A warning does not keep ralph from working; a failure does. */
export type Check =
  | { name: string; status: "ok"; detail: string; fix: null }
  | { name: string; status: "warn" | "fail"; detail: string; fix: string };

export function ok(name: string, detail: string): Check {
  return { name, status: "ok", detail, fix: null };
}

export function warn(name: string, detail: string, fix: string): Check {
  return { name, status: "warn", detail, fix };
}

export function encodingWarning(detail: string): Check {
  return warn("Encoding", detail, "Open the file in your editor, and choose UTF-8 when you save it.");
}

export function fail(name: string, detail: string, fix: string): Check {
  return { name, status: "fail", detail, fix };
}

/** `fix` serves for an error that brings none of its own. */
export function failure(name: string, error: unknown, fix: string): Check {
  return error instanceof UserError ? fail(name, error.message, error.hint) : fail(name, describeError(error), fix);
}

/** A probe passes by returning what it found, and fails by throwing. */
export async function probe(name: string, fix: string, look: () => Promise<string> | string): Promise<Check> {
  try {
    return ok(name, await look());
  } catch (error) {
    return failure(name, error, fix);
  }
}

export function hasFailure(checks: readonly Check[]): boolean {
  return checks.some(({ status }) => status === "fail");
}

const COLOURS = { ok: "green", warn: "yellow", fail: "red" } as const;
const INDENT = " ".repeat(6);

export function renderCheck({ name, status, detail, fix }: Check, colour: boolean): string {
  const word = status.padEnd(INDENT.length);
  const lines = [`${oneLine(name)}: ${detail}`, ...(fix ? [`Fix: ${fix}`] : [])];
  const text = terminalText(lines.join("\n")).replaceAll("\n", `\n${INDENT}`);
  return (colour ? styleText(COLOURS[status], word) : word) + text;
}
