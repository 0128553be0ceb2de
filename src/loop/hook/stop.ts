import { closeSync, fstatSync, openSync, readFileSync, readSync, unlinkSync } from "node:fs";
import { writeQuickly } from "../../system/files.ts";
import { applyEdits, warnOfBadBytes } from "../../text/encoding.ts";
import { type NextStep, planNextStep } from "../core/plan-next-step.ts";
import { findSignal, signalWords } from "../core/signal.ts";
import { type LoopState, parseOwner, parseState, planCounterEdits } from "./parse-state.ts";
import { type HookInput, type HookOutput, readStateText } from "./protocol.ts";

/** Claude Code allows this many blocks in a row with no tool call, and overrides the next in silence. */
const BLOCK_CAP = 8;

/** Decides whether the session may stop. `blockCap` is CLAUDE_CODE_STOP_HOOK_BLOCK_CAP, where 0 means none. */
export async function onStop(input: HookInput, file: string, blockCap: string | undefined): Promise<HookOutput | null> {
  const text = readStateText(file);
  if (parseOwner(text) !== input.session) return null;
  const state = parseState(text, file);
  const signal = await findSignal(
    input.lastMessage,
    state.promise && `<promise>${signalWords(state.promise)}</promise>`,
  );
  // The transcript may be a turn behind, which is why the loop ends at the cap and not one after it.
  const activity = readToolUse(input.transcript, state.transcriptBytes);
  const idle = activity?.usedTool === false ? (input.afterBlock ? state.idle : 0) + 1 : 0;
  const mostIdle = /^\d+$/.test(blockCap ?? "") ? Number(blockCap) || Number.POSITIVE_INFINITY : BLOCK_CAP;
  const step = planNextStep({ ...state, idle, signal, complete: signal?.kind === "complete", failures: 0 }, mostIdle);
  const systemMessage = `ralph: ${describe(step, { ...state, idle })}`;
  if (step.kind === "continue") {
    const transcriptBytes = activity?.bytes ?? state.transcriptBytes;
    const edits = planCounterEdits(text, { iteration: state.iteration + 1, idle, transcriptBytes });
    writeQuickly(file, applyEdits(readFileSync(file), edits));
    const warnings = warnOfBadBytes(file, `${state.promise} ${state.prompt}`);
    return { decision: "block", reason: state.prompt, systemMessage: [systemMessage, ...warnings].join(" ") };
  }
  if (step.kind !== "blocked" && step.kind !== "decide") unlinkSync(file);
  return { systemMessage };
}

function describe(step: NextStep, { iteration, maxIterations, promise, idle }: LoopState): string {
  switch (step.kind) {
    case "continue":
      return `iteration ${iteration + 1}${maxIterations ? ` of ${maxIterations}` : ""}${promise ? `, until <promise>${promise}</promise>` : ""}.`;
    case "completed":
      return `the loop is complete: iteration ${iteration} gave the promise.`;
    case "limit":
      return `the loop has ended at its limit, --max-iterations ${maxIterations}${promise ? ", without the promise" : ""}.`;
    case "blocked":
    case "decide":
      return "the loop is waiting for you. Answer to go on, or end it with /cancel-ralph.";
    case "stalled":
    case "failing":
      return `the loop has ended, because ${idle} iterations in a row used no tool. Claude Code would have cut it off next.`;
  }
}

const TOOL_CALL = /"type":\s*"tool_use"/;
/** Only work with tools writes this much in one iteration. */
const MOST_BYTES = 4_000_000;

/** Whether the transcript has gained a tool call since it was `seen` bytes long. Null if it cannot be read. */
function readToolUse(transcript: string, seen: number): { usedTool: boolean; bytes: number } | null {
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
