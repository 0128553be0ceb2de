// Reads what follows a phrase such as "blocked by": which of the issues named there are waited for.
import type { Reference } from "../config/repo-name.ts";
import { type Origin, REFERENCE, referencesIn } from "./parse-references.ts";

/**
 * How surely a phrase states a dependency.
 * - `strict`, as in "Blocked by": always. If no issue follows, the dependency is unclear.
 * - `described`, as in "Depends on": if an issue follows, perhaps after a few words that describe it.
 * - `direct`, as in "After": only if an issue follows at once, since the phrase also starts ordinary sentences.
 */
export type Certainty = "strict" | "described" | "direct";

interface DependencyList {
  references: Reference[];
  /** It waits for something, and does not say which issue. */
  isUnclear: boolean;
}

/** What may stand between a phrase and its issue: "merging", "PR", "both". */
const FILLER =
  /^(?:(?:we |you |I )?(?:merg|land|finish|clos|ship|complet)(?:e|ing)? )?(?:(?:the |both )?(?:issues?|prs?|pull requests?)\b[\s:]*|both |[([]\s*)?/i;
const FIRST_REFERENCE = new RegExp(REFERENCE.source, "i");
/** `# 12`, a bare `12`, `site#12`, `acme/site #12`. */
const NEAR_MISS = /^(?:#\s+\d|\d+\.?$|[\w.-]+#\d+\b|[\w-]+\/[\w.-]+\s+#\d)/;
/** `#12, 13` and `#12-#14`. */
const LOOSE_LIST = /(?:,|\band)\s*(?:#\s+\d|\d+\s*(?:,|\.?$))|#\d+(?:[-–]|\.\.+| to | through )#?\d/;

/** "None", "N/A", "There are no blockers", or only a dash. */
const NOTHING =
  /^[^\p{L}\p{N}#]*(?:$|(?:currently |there (?:are|is) |(?:this|it) (?:issue )?(?:has|is) )?(?:none|nothing|nil|n\/?a|no|nobody)(?![\p{L}\p{N}-]))/iu;
// These two count only in a text that names no issue.
const DENIAL =
  /\b(?:none|no (?:known )?(?:blockers|dependencies)|not (?:blocked|applicable)|(?:know|aware) of any)\b|^(?:(?:this|it) (?:is )?)?(?:unblocked|independent|standalone|(?:can|ready to) (?:start|begin|be started))\b/i;
/** What an issue template leaves behind: `#`, `#XXX`, `[issue number]`, "List any blockers here". */
const PLACEHOLDER =
  /^[\s([{<_]*(?:#(?!\s*\d)|(?:tbd|todo|if any|optional|(?:list|link|add) (?:\w+ ){0,4}(?:issues|blockers|dependencies|prs)|issue[ _-](?:number|link|id))\b)/i;
const EXAMPLE = /^\(?(?:e\.g|for example)\b/i;

/** Words for another relation between issues than "this one waits for that one". */
const OTHER_RELATION =
  "see|cf|refs?|blocks|blocking|unblocks|enables|related|relates|part of|parent|duplicate|supersedes|follow(?:ed by|.?ups?)|(?:used|needed|required) by|before|similar|same|(?:un)?like|independent|parallel|not";
const OTHER_RELATION_FIRST = new RegExp(
  `^(?:this |it )?(?:${OTHER_RELATION})(?: (?:also|to|issues?|work|with|of|as))?\\s*(?::|$|${REFERENCE.source})`,
  "i",
);
const ASIDE_BEFORE_ISSUE = /[;,.(]\s*(?:see|blocks|related|unblocks|before|part of|cf)\b/i;
/** Another relation, a new clause or another label: ", blocks", "and so", "Parent:". */
const END_OF_LIST = new RegExp(
  `(?:[;,.(:/–—-]|\\b(?:and|but|it|this|which)|\\d)\\s*(?:(?:${OTHER_RELATION}|but|so|then|because|closes)\\b|(?!depends|blocked|after|requires|and)[a-z]+(?: [a-z]+)?:)`,
  "i",
);
/** A remark in brackets, such as "(see the spec)", does not end the list. "(#5)" is part of it. */
const REMARK = new RegExp(`\\((?! ?(?:issue |pr )?${REFERENCE.source}|(?:tracked )?in )[^()]*\\)`, "gi");
/** The words before an issue describe it in "the schema work in #4", and not in "the same fix as #4". */
const NO_DESCRIPTION = new RegExp(
  `\\b(?:${OTHER_RELATION}|no|whether|will|was|were|as|reported|discussed|mentioned|described)\\b|\\b(?:for|with|to|than) $`,
  "i",
);
/** After an issue in a list: it is there for another reason. */
const DISCLAIMER =
  /^[\s(:,–—-]*(?:is |are )?(?:only |just )?(?:(?:related|unrelated|independent|optional|soft|parent|nice to have)(?: only| dependency)?\s*(?:$|[).,;])|(?:related,? )?(?:but )?(?:not|non)[ -](?:a )?block|(?:depends|builds|waits|blocked) (?:on|for|by) this|(?:depends on|blocked by) (?:#|gh-))/i;
/** Phrases about the running program, such as "Blocked by CORS policy" or "Don't start until the user clicks". */
const AT_RUN_TIME =
  /^(?:the |an? |some |most )?(?:(?:cors|csp|content.security) (?:policy|rules?)\b|(?:cors|csp|client|browsers?|firewalls?|(?:ad|pop.?up|content).?blockers?)(?= ?(?:$|[.,:;(]|in |on |when ))|(?:user|player|visitor) (?:has )?(?:click|press|tap|select|scroll|open))/i;
/** "After #4 was merged" */
const HISTORY = /^ (?:was|were|had|got|went|came|landed|shipped|broke)\b/i;
const JOINER = /[,;&+/(]|\b(?:and|or|plus|as well as|along with)\b/i;
const CLAUSE = /\b(?:which|that|it|since|otherwise|is|are)\b/i;

/** `text` follows a phrase of that certainty, and its spaces are single. */
export function parseDependencyList(text: string, certainty: Certainty, origin: Origin): DependencyList {
  const none = { references: [], isUnclear: false };
  if (saysNothing(text)) return none;
  const rest = text.replace(FILLER, "").trim();
  if (NEAR_MISS.test(rest)) return { references: referencesIn(rest, origin), isUnclear: true };
  const first = FIRST_REFERENCE.exec(rest);
  const description = rest.slice(0, first?.index);
  if (!first || ASIDE_BEFORE_ISSUE.test(description))
    return { ...none, isUnclear: certainty === "strict" && !AT_RUN_TIME.test(rest) };
  const afterFirst = rest.slice(first.index + first[0].length);
  if (DISCLAIMER.test(afterFirst) && !FIRST_REFERENCE.test(afterFirst)) return none;
  if (certainty === "direct" && (description || HISTORY.test(afterFirst))) return none;
  if (certainty === "described" && (description.length > 80 || NO_DESCRIPTION.test(description))) return none;
  const whole = rest.slice(first.index).replace(REMARK, "");
  const end = END_OF_LIST.exec(whole);
  // The match may start with the last digit of an issue's number.
  const list = end ? whole.slice(0, end.index + 1) : whole;
  return {
    references: referencesIn(listedIssuesIn(list, certainty).join(" "), origin),
    isUnclear: LOOSE_LIST.test(list),
  };
}

/** "None", "N/A" and the like, or a template that nobody filled in. */
export function saysNothing(text: string): boolean {
  if (NOTHING.test(text) || EXAMPLE.test(text)) return true;
  return (DENIAL.test(text) || PLACEHOLDER.test(text)) && !FIRST_REFERENCE.test(text);
}

export function startsWithIssue(text: string): boolean {
  return FIRST_REFERENCE.exec(text.replace(FILLER, "").slice(0, 250))?.index === 0;
}

/** "Blocks #3", "Related:" or "See also". */
export function startsOtherRelation(text: string): boolean {
  return OTHER_RELATION_FIRST.test(text);
}

/** Leaves out an issue that is only mentioned on the way, as #3 is in "After #1 and #2, port the helper from #3". */
function listedIssuesIn(list: string, certainty: Certainty): string[] {
  const issues = [...list.matchAll(REFERENCE)];
  return issues.flatMap(({ 0: issue, index }, at) => {
    const previous = issues[at - 1];
    if (!previous) return issue;
    const between = list.slice(previous.index + previous[0].length, index);
    const description = (between.split(JOINER).at(-1) ?? "").trimStart();
    const isDescribed = certainty !== "direct" && !NO_DESCRIPTION.test(description) && !CLAUSE.test(description);
    return isDescribed || /^(?:(?:also|after|issue|pr|pull request) +)*$/i.test(description) ? issue : [];
  });
}
