import { UserError } from "../../system/user-error.ts";
import type { Edit } from "../../text/encoding.ts";

export const DEFAULT_MAX_ITERATIONS = 20;

export interface LoopState {
  /** The iteration that is running, from 1. */
  iteration: number;
  /** Null for no limit, which the file writes as 0. */
  maxIterations: number | null;
  promise: string | null;
  prompt: string;
  /** Iterations in a row that used no tool. */
  idle: number;
  /** How much of the transcript has been searched for tool calls. */
  transcriptBytes: number;
}

// The first `---` line closes the front matter. Any later one belongs to the prompt.
const LAYOUT = /^(\s*---[ \t]*(\r?\n))(.*?\n)(---[ \t]*(?:\r?\n|$))(.*)$/s;

/** The session that an active loop belongs to, or null. It never throws: a broken file is no other session's concern. */
export function parseOwner(text: string): string | null {
  return /^(false|no|off|0)$/i.test(field(text, "active") ?? "") ? null : field(text, "session_id") || null;
}

export function parseState(text: string, file: string): LoopState {
  const [, , newline = "\n", , , body = ""] = LAYOUT.exec(text) ?? [];
  const broken = (problem: string): UserError =>
    new UserError(`${file} ${problem}.`, { hint: "Correct it, or end the loop with /cancel-ralph." });
  const number = (name: string, fallback: number): number => {
    const value = field(text, name) ?? String(fallback);
    if (/^\d+$/.test(value)) return Number(value);
    throw broken(`has ${name}: ${JSON.stringify(value)}, which is not a whole number`);
  };
  if (!body.trim()) throw broken("has no prompt");
  return {
    iteration: number("iteration", 1),
    maxIterations: number("max_iterations", DEFAULT_MAX_ITERATIONS) || null,
    promise: field(text, "completion_promise") || null,
    prompt: body.replace(new RegExp(`^${newline}|${newline}$`, "g"), ""),
    idle: number("idle_iterations", 0),
    transcriptBytes: number("transcript_bytes", 0),
  };
}

export function renderState(
  loop: Pick<LoopState, "maxIterations" | "promise" | "prompt">,
  session: string,
  now: number,
): string {
  return [
    "---",
    "active: true",
    "iteration: 1",
    `session_id: ${session}`,
    `max_iterations: ${loop.maxIterations ?? 0}`,
    `completion_promise: ${JSON.stringify(loop.promise)}`,
    `started_at: "${new Date(now).toISOString().replace(/\.\d+Z$/, "Z")}"`,
    "---",
    "",
    `${loop.prompt}\n`,
  ].join("\n");
}

/** The edits that bring a state file's counters up to date. */
export function planCounterEdits(
  text: string,
  state: Pick<LoopState, "iteration" | "idle" | "transcriptBytes">,
): Edit[] {
  const [, opening = "", newline, front = ""] = LAYOUT.exec(text) ?? [];
  const counters = { iteration: state.iteration, idle_iterations: state.idle, transcript_bytes: state.transcriptBytes };
  const edits: Edit[] = [];
  let added = "";
  for (const [name, value] of Object.entries(counters)) {
    const line = lineOf(name).exec(front);
    const start = opening.length + (line?.index ?? 0);
    if (line) edits.push({ start, end: start + line[0].length, text: `${name}: ${value}` });
    else added += `${name}: ${value}${newline}`;
  }
  const end = opening.length + front.length;
  return [...edits, { start: end, end, text: added }];
}

function lineOf(name: string): RegExp {
  return new RegExp(`^${name}[ \\t]*:(.*)$`, "im");
}

/** A YAML library would double the hook's time, and reject the unescaped quotes that shell scripts write here. */
function field(text: string, name: string): string | null {
  const value =
    lineOf(name)
      .exec(LAYOUT.exec(text)?.[3] ?? "")?.[1]
      ?.trim() ?? "";
  const quoted = /^(".*"|'.*')(?:\s+#.*)?$/.exec(value)?.[1];
  if (!quoted) return /^(null|~|)$/i.test(value) ? null : value.replace(/\s+#.*$/, "");
  try {
    return JSON.parse(quoted) as string;
  } catch {
    return quoted.slice(1, -1);
  }
}
