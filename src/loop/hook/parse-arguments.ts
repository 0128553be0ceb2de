import leven from "leven";
import { UserError } from "../../system/user-error.ts";
import { signalWords } from "../core/signal.ts";
import { DEFAULT_MAX_ITERATIONS, type LoopState } from "./parse-state.ts";

export type LoopRequest = Pick<LoopState, "prompt" | "maxIterations" | "promise">;

const USAGE = "Usage: /ralph-loop PROMPT [--max-iterations N] [--completion-promise TEXT]";
const NAMES = ["max-iterations", "completion-promise"];
/** Some keyboards turn `--` into a dash. */
const FLAG = /(?<=^|\s)(--|[—–]|-)([a-z][\w-]*)(?==|\s|$)/gi;
const QUOTED = /^(?:"((?:\\.|[^"\\])*)"|'((?:\b'\b|[^'])*)'|“([^”]*)”)(?=\s|$)/s;

/** No shell has seen this text. Options stand before or after the prompt, which is taken as typed. */
export function parseArguments(text: string): LoopRequest {
  const options = new Map<string, string>();
  const [prompt, tail] = splitPrompt(takeOptions(text.trim(), options));
  const stray = takeOptions(tail.trim(), options);
  if (stray) {
    throw new UserError(`${JSON.stringify(stray.slice(0, 60))} comes after the options.`, {
      hint: `Put quotes around a promise of several words, and the options last. ${USAGE}`,
    });
  }
  if (!prompt.trim()) throw new UserError("The loop needs a prompt.", { hint: USAGE });
  const limit = options.get("max-iterations") ?? String(DEFAULT_MAX_ITERATIONS);
  if (!/^\d{1,9}$/.test(limit)) {
    throw new UserError(`--max-iterations is ${JSON.stringify(limit)}, but must be a whole number.`, {
      hint: "Write, for example, --max-iterations 10. 0 means no limit.",
    });
  }
  return {
    prompt,
    maxIterations: Number(limit) || null,
    promise: signalWords(options.get("completion-promise") ?? "") || null,
  };
}

function splitPrompt(text: string): [prompt: string, options: string] {
  const quoted = takeQuoted(text);
  if (quoted && /^\s*($|[-—–]+[a-z])/i.test(quoted[1])) return quoted;
  const first = [...text.matchAll(FLAG)].find(({ 0: flag, 1: dashes, 2: name = "", index }) => {
    // A prompt may well mention other programs' flags. One that is nearly ours, or stands where ours do, is a slip.
    const standsLast = dashes === "--" && /^(=\S*|[ \t]+\d+)(\s+--.*)?$/s.test(text.slice(index + flag.length));
    return standsLast || nearestOption(name) !== undefined;
  });
  return first ? [text.slice(0, first.index).trimEnd(), text.slice(first.index)] : [text, ""];
}

/** Reads the options that `text` starts with, and returns the rest. */
function takeOptions(text: string, options: Map<string, string>): string {
  const [flag] = text.matchAll(FLAG);
  if (flag?.index !== 0) return text;
  const name = flag[2]?.toLowerCase() ?? "";
  if (!NAMES.includes(name)) throw unknownOption(flag[0], name);
  const after = text.slice(flag[0].length).replace(/^\s*=?\s*/, "");
  const [word = ""] = /^(?!--|["'“])\S+/.exec(after) ?? [];
  const [value, rest] = takeQuoted(after) ?? [word, after.slice(word.length)];
  if (!value.trim()) throw new UserError(`--${name} needs a value, with any quotes closed.`, { hint: USAGE });
  options.set(name, value);
  return takeOptions(rest.trimStart(), options);
}

function takeQuoted(text: string): [inside: string, rest: string] | null {
  const [whole, double, single, curly] = QUOTED.exec(text) ?? [];
  return whole ? [double?.replaceAll('\\"', '"') ?? single ?? curly ?? "", text.slice(whole.length)] : null;
}

function nearestOption(name: string): string | undefined {
  const typed = name.toLowerCase();
  return NAMES.find(
    (known) =>
      leven(known, typed) <= 3 || (typed.length >= 3 && known.startsWith(typed)) || known.endsWith(`-${typed}`),
  );
}

function unknownOption(flag: string, name: string): UserError {
  if (name === "help" || name === "h") return new UserError(USAGE, { hint: "For more, run /ralph:help" });
  const nearest = nearestOption(name);
  return new UserError(`${flag} is not an option of /ralph-loop.`, {
    hint: `${nearest ? `Did you mean --${nearest}?` : USAGE} If it is part of the prompt, put the prompt in quotes.`,
  });
}
