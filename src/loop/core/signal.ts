export type Signal = { kind: "complete" } | { kind: "blocked"; reason: string } | { kind: "decide"; question: string };

export const DEFAULT_SIGNAL = "<promise>COMPLETE</promise>";

interface Candidate {
  start: number;
  end: number;
  signal: Signal;
}

const TAG = /<promise>((?:(?!<promise>).)*?)<\/promise>/gis;
const PAUSE = /^(BLOCKED|DECIDE)\s*(?::(.*))?$/is;
/** An emoji, also as `:tada:`, a tick, a star, or a rule such as `===`. */
const ORNAMENT = /[\p{Extended_Pictographic}\p{Emoji_Modifier}✓★☆]|\ufe0f|\u200d|:[a-z_]{3,30}:|[=─━═—-]{2,}/gu;
/** The emoji that say "no" or "not yet". They may go with a pause, and never with completion. */
const NOT_YET = /[❌❎✖🚫⛔🛑🚧⚠⏳⌛⏸🔜🔄❓❔🤔👎🔴⬜◻🔲]|:(x|warning|construction|hourglass\w*|no_entry\w*):/u;
// These three are tried on text in which each ornament has become a `§`.
const LINE_START = /^\s*(#{1,6} +)?[*_]*(§[§*_\s]*)?$/;
const SENTENCE_END = /(?<!^\s*\d+|\be\.g|\bi\.e)([.!?…]["'”’)*_]*\s+|[。！？]\s*)[*_]*(§[§*_\s]*)?$/;
const LINE_END = /^[§*_\s]*(([.。]|[!！]+)[§*_\s]*)?$/;
const MAY_QUOTE = /`|~~~|^[ \t*+\d.)-]*>|^( {4}| *\t)/m;

/**
 * The signal in the agent's final message. `signal` is the text that means "complete", or null if none does.
 * A tag counts outside code and quotes, when it starts a line or follows a sentence, and ends its line.
 * Emphasis and ornaments may stand around it, and a full stop after a tag.
 * A pause outranks completion. The answer is a promise only because the Markdown parser is loaded on demand.
 */
export function findSignal(message: string, signal: string | null): Promise<Signal | null> {
  const text = message.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
  const found = [...findTags(text, signal), ...findBareSignals(text, signal)].filter((one) => standsAlone(text, one));
  if (found.length === 0 || !MAY_QUOTE.test(text)) return Promise.resolve(strongest(found));
  return import("./parse-quoted.ts").then(({ parseQuoted }) => {
    const isQuoted = parseQuoted(text);
    return strongest(found.filter(({ start }) => !isQuoted(start)));
  });
}

/** The words of a completion signal, without the tag if it has one. */
export function signalWords(signal: string): string {
  return squeeze(/^\s*<promise>(.*)<\/promise>\s*$/is.exec(signal)?.[1] ?? signal);
}

function findTags(text: string, completion: string | null): Candidate[] {
  return [...text.matchAll(TAG)].flatMap(({ 0: whole, 1: inside = "", index }) => {
    const signal = parseTag(inside.trim(), completion);
    return signal ? [{ start: index, end: index + whole.length, signal }] : [];
  });
}

function parseTag(inside: string, completion: string | null): Signal | null {
  if (completion !== null && squeeze(inside) === signalWords(completion)) return { kind: "complete" };
  const [, word, detail = ""] = PAUSE.exec(inside) ?? [];
  if (!word) return null;
  return word.toUpperCase() === "BLOCKED"
    ? { kind: "blocked", reason: detail.trim() || "No reason was given." }
    : { kind: "decide", question: detail.trim() || "No question was given." };
}

/** A signal of the person's own need not be a tag. */
function findBareSignals(text: string, completion: string | null): Candidate[] {
  const wanted = completion?.trim();
  const found: Candidate[] = [];
  if (!wanted) return found;
  for (let start = text.indexOf(wanted); start >= 0; start = text.indexOf(wanted, start + wanted.length)) {
    found.push({ start, end: start + wanted.length, signal: { kind: "complete" } });
  }
  return found;
}

function standsAlone(text: string, { start, end, signal }: Candidate): boolean {
  const before = text.slice(Math.max(0, start - 200), start).replace(/^.*\n/s, "");
  const [after = ""] = text.slice(end, end + 200).split("\n", 1);
  const [lead, rest] = [before.replace(ORNAMENT, "§"), after.replace(ORNAMENT, "§")];
  if (!(LINE_START.test(lead) || SENTENCE_END.test(lead)) || !LINE_END.test(rest)) return false;
  // A signal of plain words, such as "Tests pass", is an ordinary sentence once it has a full stop.
  if (text[end - 1] !== ">" && /[.。!！]/.test(rest)) return false;
  const sinceSentence = before.split(/[.!?…。！？]/).at(-1);
  return signal.kind !== "complete" || !NOT_YET.test(`${sinceSentence}${after}`);
}

function strongest(found: Candidate[]): Signal | null {
  return (found.findLast(({ signal }) => signal.kind !== "complete") ?? found[0])?.signal ?? null;
}

function squeeze(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}
