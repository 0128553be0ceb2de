// Finds the phrases in one sentence that say "this issue waits". Each pattern starts at a clause and has a bounded
// length, so the work is linear in the length of the sentence.
import { type Certainty, startsWithIssue } from "./parse-dependency-list.ts";
import { REFERENCE } from "./parse-references.ts";

/** A phrase that says "wait", with the text that names what for. The text is empty if a list is to follow. */
export interface Statement {
  certainty: Certainty;
  text: string;
}

/**
 * What the text around a sentence is about.
 * - `two-steps`: a step for now and one for later, so "once #4 lands" does not hold the issue.
 * - `later-work`, as under "Out of scope": only a phrase that starts the sentence counts.
 */
export type Topic = "this-issue" | "two-steps" | "later-work";

const anyOf = (...patterns: string[]): string => `(?:${patterns.join("|")})`;

const ISSUE = `(?:(?:issue|pr) )?${REFERENCE.source}`;
const ISSUES = `(?:both )?${ISSUE}(?: \\([^()]{1,60}\\))?(?:(?:,|,? and| &| \\+) ${ISSUE}(?: \\([^()]{1,60}\\))?){0,10}`;
const WORK = "(?:issue|one|task|ticket|story|feature|change|work|pr|fix|implementation)";
const THIS = `(?:this(?: ${WORK})?|it)`;
/** Words that may stand before a phrase, and leave it a statement about this issue and about the present. */
const PREAMBLE = `(?:${anyOf(
  `${THIS}(?:.s)?|(?:the )?${WORK}|work on ${THIS}|(?:we|I)(?:.ll|.re|.d)?|let.s|note(?: that)?|please`,
  "is|are|be|will|should|must|can|(?:has|have|needs?) to|to|do",
  "only|also|still|currently|now|probably|really|directly|strictly|best|hard",
)} ){0,6}?`;
/** Verbs for beginning the work, and then for doing any of it. */
const START = `(?:(?:start|begin)(?: work(?:ing)?)?(?: on)?|work on|pick(?: ${THIS})? up|be (?:started|picked up|worked on))`;
const DO = `${anyOf(
  START,
  "do|land|merge|ship|implement|build|tackle|proceed(?: with)?|go in|go ahead|comes?",
  "(?:be )?(?:done|merged|built|implemented|completed|finished|tackled|sequenced|scheduled)",
)}(?: ${THIS})?`;
const NOT = "(?:do not|don.t|not to|can ?not|can.t|(?:should|must)(?: not|n.t))";
/** "… is merged", and not "… was merged". */
const FINISHES = anyOf(
  "(?:is|are|has|have|gets?) (?:been |both |all )?(?:merged|done|closed|complete|completed|finished|fixed|resolved|landed|shipped|released|implemented|ready|in)",
  "lands?|merges|ships|closes",
);
const DESCRIBED_ISSUES = `(?:the (?:[\\w-]+ ){1,5}\\(?)?${ISSUES}\\)?`;

/** These count as `strict` only at the start of a sentence, after no other preamble than this. */
const STRICT = new RegExp(
  `^(?:(?:note:|please|${THIS}|issue|is|currently|still) ){0,5}${anyOf(
    "blocked[ -]?(?:by|on|until)|on hold (?:until|pending)",
    `(?<!\\bit )${NOT} ${START}(?: ${THIS})?(?: yet)? (?:until|before)`,
  )}[ :=–—-]*$`,
  "i",
);
// The phrases that the issues follow, by their `Certainty`.
const DESCRIBED = anyOf(
  "blocked[ -]?(?:by|on|until)|on hold (?:until|pending)|gated (?:on|by|behind)|stacked on(?: top of)?",
  "depends?[ -]?(?:up)?on|dependent (?:up)?on|has a (?:hard )?dependency on",
  `(?:hold off|hold|defer|postpone)(?: on)?(?: ${THIS})? until(?: after)?`,
  `(?:the [\\w-]+ (?:[\\w-]+ )?)?${NOT} ${DO}(?: yet)? (?:until(?: after)?|before)`,
  `(?:makes sense|possible) (?:only )?(?:after|once|when)(?= ${ISSUES} ${FINISHES}\\b)`,
  "(?:needs?|requires?|wait(?:s|ing)? (?:for|on|until))(?= the )",
  `${DO} (?:only |right )?(?:after|once|when|as soon as)(?= ${DESCRIBED_ISSUES} ${FINISHES}\\b)`,
);
const DIRECT = anyOf(
  `${NOT} ${DO} without`,
  "the [\\w-]+ (?:[\\w-]+ )?(?:is blocked (?:by|on|until)|depends on)(?!.{0,80} but this)",
  "blocked|pending|relies on|needs?(?! to )|requires?|dependenc(?:y|ies)|prerequisites?|wait(?:s|ing)? (?:for|on|until(?: after)?)|not (?:until|before)",
  `${DO} (?:only |right )?after`,
  "(?<=^|^only |^note: |\\bbe )after",
);
const CLAUSE_START = "(?<=^|[,;:] |\\(|[–—-] |[–—]|\\b(?:and|but|so|because|since|as) )";
const PHRASE = new RegExp(`${CLAUSE_START}${PREAMBLE}(?:(?<described>${DESCRIBED})|${DIRECT})\\b[ :=–—-]*`, "gi");

const FIRST = `(?:first|before (?:${THIS}|we|you|work|starting)\\b)`;
/** Phrases that start with the issues or surround them: "#4 must land first", "Merge #4 first". */
const AROUND_ISSUES = new RegExp(
  CLAUSE_START +
    anyOf(
      `(?<subject>${ISSUES}) ${anyOf(
        `(?:must|should|(?:has|have|needs?) to) (?:land|merge|ship|go in|come|be \\w+) ${FIRST}`,
        `(?:blocks?|(?:is|are) blocking) ${THIS}(?=$|[.,;:)])`,
        `(?:is|are) (?:an? )?(?:hard )?(?:prerequisite|blocker|dependency|required first)s?(?: (?:for|of|to) ${THIS})?(?=$|[.,;:)])`,
      )}`,
      `${PREAMBLE}(?:builds?|based) on (?<foundation>${ISSUES}),? which (?:must|should|(?:has|have|needs?) to) (?:land|merge|go in|be \\w+) ${FIRST}`,
      `(?:first|before (?:starting|(?:we|you) starts?)(?: on)?(?: ${THIS})?),? (?:make sure|ensure|check) (?:that )?(?<checked>${ISSUES}) ${FINISHES}\\b`,
      `first,? (?<needed>${ISSUES}) (?:must|(?:has|have|needs?) to) (?:land|be \\w+)`,
      `${PREAMBLE}(?:merge|land|finish|complete|do) (?<object>${ISSUES}) ${FIRST}`,
      `before (?:starting|(?:we|you|${THIS}) (?:can )?starts?)(?: on)?(?: ${THIS})?, (?:merge |land |finish )?(?<first>${ISSUES})(?=\\.?$| (?:must|has to|needs to) )`,
    ),
  "gi",
);
/** "Once #4 lands, …", or an order such as "Remove the flag once #4 lands". */
const ONCE = new RegExp(`\\b(?:once|after|when|as soon as) (?<issues>${DESCRIBED_ISSUES}) ${FINISHES}\\b`, "i");
/** Before "once", these show a prediction and not an order: "The warning goes away once #4 lands". */
const NO_ORDER =
  /^(?:the|an?|this|that|these|it|we|i|you|there)\b|\b(?:can|could|will|would|may|might|should|not|so|to be)\b|n.t\b|#\d/i;

/** What follows one of these in a sentence is about the past, a supposition or other work. */
const HEDGE =
  /\b(?:(?:was|were)(?! split| spun| extracted| carved)|used to|no longer|previously|originally|formerly|if|unless|whether|example|e\.g|says?|said|out of scope|follow.?ups?(?! (?:to|of|from|on)\b)|later|future|separate(?:ly)?|another)\b/i;
/** Signs of a paragraph with the topic `two-steps`, and of a heading with the topic `later-work`. */
const FOR_NOW =
  /\b(?:for now|meanwhile|meantime|until then|temporar\w+|workaround|stopgap|revisit|later|follow.?up|todo|eventually|optional(?:ly)?)\b/i;
const LATER_WORK = /\b(?:out of scope|not in scope|non-goals?|follow.?ups?|future|later|next steps)\b/i;

export function parseHeadingTopic(heading: string): Topic {
  return LATER_WORK.test(heading) ? "later-work" : "this-issue";
}

export function parseParagraphTopic(paragraph: string, underHeading: Topic): Topic {
  return underHeading === "this-issue" && FOR_NOW.test(paragraph) ? "two-steps" : underHeading;
}

/** `sentence` starts with a word, and its spaces are single. */
export function parseStatements(sentence: string, topic: Topic): Statement[] {
  const hedge = HEDGE.exec(sentence)?.index ?? sentence.length;
  // In "#5 Export (depends on #4)", it is #5 that waits.
  const isAboutOther = startsWithIssue(sentence);
  const lastStart = topic === "later-work" ? 0 : hedge;
  const counts = ({ index, 0: words }: RegExpExecArray): boolean =>
    index === 0 || (index <= lastStart && (!isAboutOther || /^this /i.test(words)));
  // `matchAll` copies the pattern, which takes longer than a search through a short sentence.
  const find = (pattern: RegExp): RegExpExecArray[] =>
    sentence.search(pattern) < 0 ? [] : [...sentence.matchAll(pattern)].filter(counts);
  const phrases = find(PHRASE);
  const leading = phrases.flatMap((phrase, at): Statement[] => {
    const end = phrase.index + phrase[0].length;
    // A list may have phrases in it, as "#1 (needs review), #2" does. Taking in all of them would be quadratic.
    const text = sentence.slice(end, phrases[at + 6]?.index);
    const isStrict = end < 200 && STRICT.test(sentence.slice(0, end));
    const certainty = isStrict ? "strict" : phrase.groups?.described ? "described" : "direct";
    // "After 12" has lost its `#`. "It has one button, but needs 2" has not.
    if (/^\d+\.?$/.test(text) && !isStrict && !/^(after|depends.on|requires)\b/i.test(sentence)) return [];
    // A line that only happens to end in "needs" opens no list.
    return text || certainty !== "direct" || phrase.index === 0 || sentence.endsWith(":") ? [{ certainty, text }] : [];
  });
  const around = find(AROUND_ISSUES).map(({ groups = {} }) => Object.values(groups).find(Boolean) ?? "");
  const once = topic === "this-issue" && ONCE.exec(sentence);
  if (once && counts(once) && !NO_ORDER.test(sentence.slice(0, once.index))) around.push(once.groups?.issues ?? "");
  return [...around.map((text): Statement => ({ certainty: "described", text })), ...leading];
}
