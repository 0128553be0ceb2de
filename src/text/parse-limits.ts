// The Markdown parser takes quadratic time on many shapes of text, and the code that walks its tree recurses. These
// limits stop both. They count work and not time, so a text gets the same answer on every machine.
import type { Nodes, Root } from "mdast";
import type { Options } from "mdast-util-from-markdown";

export type Extension = NonNullable<Options["extensions"]>[number];
export type Construct = Exclude<NonNullable<NonNullable<Extension["text"]>[string]>, unknown[]>;
type Effects = Parameters<Construct["tokenize"]>[0];

const DEEPEST_NESTING = 100;
/** What is wrong with a text that is over a limit, as the rest of a sentence that starts with its name. */
export const TOO_COMPLEX = `is nested more than ${DEEPEST_NESTING} levels deep, or has too much Markdown markup to parse`;

export class TooComplex extends Error {}

/** Work is counted in steps. The weights below were measured, so that a step of any kind takes about as long. */
const ALLOWED_STEPS = { perText: 2e6, perCharacter: 250, most: 250e6 };
const STEPS = { readCharacter: 5, makeToken: 20, readType: 0.25, readStart: 2 };
/** For each event inside an emphasis or a link. The parser reads those again for each one around them. */
const STEPS_PER_INNER_EVENT = 10;
/** For each event so far. These tokens make the parser move, copy or search all events of the text or paragraph. */
const STEPS_PER_EVENT: Record<string, number> = {
  listItemPrefix: 0.2,
  blockQuote: 0.2,
  setextHeadingLine: 0.2,
  definitionMarker: 0.5,
  tableCellDivider: 0.03,
  attentionSequence: 0.05,
  strikethroughSequenceTemporary: 0.05,
  labelMarker: 0.01,
  data: 0.001,
};

interface Budget {
  left: number;
}

/** A parser extension that adds no syntax, and throws `TooComplex` once `text` has cost more than its length allows. */
export function limitWork(text: string): Extension {
  const { perText, perCharacter, most } = ALLOWED_STEPS;
  const budget = { left: Math.min(most, perText + perCharacter * text.length) };
  const metered = new WeakSet<Effects>();
  const construct: Construct = {
    previous: () => false,
    tokenize(effects, _ok, nok) {
      if (!metered.has(effects)) meter(effects, () => this.events.length, budget);
      metered.add(effects);
      return nok;
    },
  };
  // Each tokenizer tries this construct first, whichever character it starts with.
  const codes = ["null", ...Array.from({ length: 94 }, (_, index) => 33 + index)];
  const atEach = Object.fromEntries(codes.map((code) => [code, construct]));
  const inSpan: Pick<Construct, "resolveAll"> = {
    resolveAll(events) {
      spend(budget, events.length * STEPS_PER_INNER_EVENT);
      return events;
    },
  };
  return { document: atEach, flow: atEach, text: atEach, insideSpan: { null: [inSpan] } };
}

function meter(effects: Effects, countEvents: () => number, budget: Budget): void {
  const { consume, enter } = effects;
  effects.consume = (code) => {
    spend(budget, STEPS.readCharacter);
    return consume(code);
  };
  effects.enter = (type, fields) => {
    spend(budget, STEPS.makeToken + countEvents() * (STEPS_PER_EVENT[type] ?? 0));
    return enter(type, Object.assign(new MeteredToken(budget), fields));
  };
}

/** Each search through the tokens reads the type or the start of those that it passes. */
class MeteredToken {
  readonly #budget: Budget;
  #type: unknown;
  #start: unknown;

  constructor(budget: Budget) {
    this.#budget = budget;
  }

  get type(): unknown {
    spend(this.#budget, STEPS.readType);
    return this.#type;
  }

  set type(type: unknown) {
    this.#type = type;
  }

  get start(): unknown {
    spend(this.#budget, STEPS.readStart);
    return this.#start;
  }

  set start(start: unknown) {
    this.#start = start;
  }
}

function spend(budget: Budget, steps: number): void {
  budget.left -= steps;
  if (budget.left < 0) throw new TooComplex();
}

/** Throws `TooComplex` for a tree that is too deep. A list and its item are one level. */
export function limitNesting(tree: Root): undefined {
  const pending: [node: Nodes, depth: number][] = [[tree, -1]];
  for (const [node, depth] of pending) {
    if (depth > DEEPEST_NESTING) throw new TooComplex();
    for (const child of "children" in node ? node.children : [])
      if ("children" in child) pending.push([child, child.type === "listItem" ? depth : depth + 1]);
  }
}
