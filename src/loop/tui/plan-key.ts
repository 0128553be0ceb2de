import type { Key } from "ink";
import { terminalText } from "../../text/plain-text.ts";
import type { Phase } from "./plan-view.ts";

type KeyAction =
  | { kind: "none" }
  | { kind: "interrupt"; presses: number }
  | { kind: "quit" }
  | { kind: "toggle-pause" }
  | { kind: "resume"; answer: string }
  /** Null closes the answer field. */
  | { kind: "edit"; draft: string | null };

type Keys = Partial<Pick<Key, "ctrl" | "meta" | "return" | "escape" | "backspace" | "delete">>;

/** What a key press does. `draft` is the answer being typed, or null if the field is closed. */
export function planKey(input: string, key: Keys, phase: Phase, draft: string | null): KeyAction {
  // Two quick presses arrive as one piece of text, which Ink does not take for a key.
  const presses = key.ctrl && input === "c" ? 1 : input.split("\u0003").length - 1;
  if (presses > 0) return { kind: "interrupt", presses };
  if (draft !== null) return planTyping(input, key, draft);
  if (key.ctrl || key.meta) return { kind: "none" };
  // A capital opens an answer, such as "REST" or "Queue it".
  const letter = phase.kind === "asking" && phase.question.kind !== "usage" ? input : input.toLowerCase();
  if (letter === "q") return { kind: "quit" };
  if (letter === "r") return { kind: "resume", answer: "" };
  if (phase.kind !== "asking") return letter === "p" ? { kind: "toggle-pause" } : { kind: "none" };
  if (phase.question.kind === "usage") return { kind: "none" };
  // Someone who just starts to type must not set off the commands in their words.
  if (key.return) return { kind: "edit", draft: "" };
  return typed(input) ? planTyping(input, key, "") : { kind: "none" };
}

function planTyping(input: string, key: Keys, draft: string): KeyAction {
  if (key.return) return { kind: "resume", answer: draft };
  if (key.escape) return { kind: "edit", draft: null };
  if (key.backspace || key.delete) {
    const last = [...new Intl.Segmenter().segment(draft)].at(-1);
    return { kind: "edit", draft: draft.slice(0, last?.index ?? 0) };
  }
  if (key.ctrl) return input === "u" ? { kind: "edit", draft: "" } : { kind: "none" };
  // Over a slow link, the last letters and Enter arrive together.
  if (/^[^\r]+\r$/.test(input)) return { kind: "resume", answer: draft + typed(input.slice(0, -1)) };
  return { kind: "edit", draft: draft + typed(input) };
}

function typed(input: string): string {
  return terminalText(input).replace(/[\n\t]/g, " ");
}
