// Comments that ask nothing of ralph. Every word must be on a list here, so whatever is in doubt is a request.

/** `command` is nothing but commands to other bots. `assent` is nothing but agreement or thanks, with or without those. */
export type Remark = "command" | "assent" | "request";

const LONGEST = 300;

const ASSENT = anyOf(`
  lgtm sgtm (?:(?:this|that|it|all)_)?(?:looks|sounds|seems)_(?:good|great|fine|right)(?:_(?:to_me|now))*
  (?:many_)?thanks(?:_(?:a_lot|so_much|again))?(?:_ralph)? thank_you(?:_(?:very|so)_much)?(?:_ralph)? thx ty cheers
  (?:very_)?(?:good|great|nice|excellent)(?:_(?:work|job|one|stuff))? well_done all_good perfect awesome cool neat
  ok okay yes yep agreed approved ack got_it makes_sense ship_it \\+1`);
const ASSENT_EMOJI =
  /(?:👍|👌|🙏|🎉|🚀|✅|✔|💯|👏|🙌|❤|🙂|😊)(?:\p{Emoji_Modifier}|\ufe0f)?|:(?:\+1|thumbsup|ok_hand|pray|tada|rocket|shipit|white_check_mark|heavy_check_mark|100|clap|raised_hands|heart):/gu;

/** Bots that take commands, and whose names do not end in "bot". */
const BOT_NAME =
  /^(?:.*bot\]?|coderabbit(?:ai)?|renovate|mergify(?:io)?|bors|copilot|codex|claude|cursor|greptile(?:ai)?|sourcery-ai|gemini-code-assist)$/;
const BOT_VERBS = wordsOf(`
  review re-review rereview summary summarize describe resolve pause resume ignore help configuration generate approve
  rebase recreate merge squash cancel close reopen refresh queue requeue update run rerun retry retest test try r+ r-`);
const BOT_OPTIONS = wordsOf(`
  full please again this the pr and all major minor patch version dependency docstrings ci tests checks`);

/** Slash commands that take names of their own: a job, a label, a person or a branch. */
const TAKES_NAMES = wordsOf(`
  test retest override assign unassign cc uncc label remove-label kind area priority milestone backport cherry-pick deploy`);
/** Tells "/test is broken" from "/test unit". */
const PROSE = wordsOf(`
  is isn't are was has have does doesn't can can't should must needs need still not no fails failed failing broken breaks
  wrong missing returns lacks too a an the this that it and but with in for`);
/** These may be meant for ralph. */
const NOT_FOR_OTHERS = /^(?:ralph|fix$|implement$|revert$|undo$)/;

/** `isOtherBot` says whether a name is that of a bot that has written on the pull request. */
export function parseRemark(text: string, isOtherBot: (name: string) => boolean): Remark {
  if (text.length > LONGEST) return "request";
  const lines = text.toLowerCase().split("\n");
  const rest = lines.filter((line) => line.trim() && !isCommand(line, isOtherBot));
  if (rest.length === 0) return "command";
  return rest.every(isAssent) ? "assent" : "request";
}

function isAssent(line: string): boolean {
  const words = line.replace(ASSENT_EMOJI, " ok ").replace(/[\s.,!*_–—-]+/g, " ");
  return words.trim() !== "" && words.replace(ASSENT, "").trim() === "";
}

function isCommand(line: string, isOtherBot: (name: string) => boolean): boolean {
  const [first = "", ...words] = line.trim().replace(/[.!]$/, "").split(/\s+/);
  const [, sign, name = ""] = /^([/@])([a-z][a-z\d_-]*(?:\[bot\])?)$/.exec(first) ?? [];
  if (!sign || NOT_FOR_OTHERS.test(name)) return false;
  const isOrder =
    words.some((word) => BOT_VERBS.has(word)) && words.every((word) => BOT_VERBS.has(word) || BOT_OPTIONS.has(word));
  if (sign === "@") return isOrder && (BOT_NAME.test(name) || isOtherBot(name));
  const areNames = words.every((word) => /^@?[\w./-]+$/.test(word) && !PROSE.has(word));
  // Several plain words in a row are more likely a sentence than names.
  const plain = words.filter((word) => /^[a-z]+$/.test(word));
  return words.length === 0 || isOrder || (TAKES_NAMES.has(name) && areNames && plain.length <= 1);
}

function wordsOf(list: string): Set<string> {
  return new Set(list.trim().split(/\s+/));
}

/** Matches any of the patterns as whole words. In a pattern, `_` stands for a space. */
function anyOf(patterns: string): RegExp {
  return new RegExp(`(?<!\\S)(?:${[...wordsOf(patterns)].join("|").replaceAll("_", " ")})(?!\\S)`, "g");
}
