// The words that people use in PRDs. All are compared in their `plain` form.
import type { Story } from "./prd.ts";

/** `User_Stories`, `user-stories` and `userStories` are one word. */
export function plain(word: string): string {
  return word.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}

const words = (list: string): readonly string[] => list.split(/\s+/);

/** These hold the work itself, so an entry counts even if none of them has a done flag yet. */
export const STORY_LISTS = words("userstories stories tasks");
/** These may also just describe the product. */
export const OTHER_LISTS = words("features items requirements backlog todos todo workitems issues tickets bugs epics");
/** Such as `technicalTasks` or `bugFixes`: work, if its entries have a done flag of any kind. */
export const WORK_LIST = /(stories|tasks|fixes)$/;
export const PHASE_LISTS = words("phases milestones sprints stages waves");

/** Where a story has several, the first that can be read decides. */
const YES_NO_FLAGS = words(
  "passes passed passing pass done isdone completed complete iscompleted iscomplete finished implemented checked",
);
export const DONE_FLAGS = [...YES_NO_FLAGS, "status", "state"];

/** The keys that say whether a story is done, in one file. */
export interface DoneFlags {
  yesNo: readonly string[];
  /** Those, and the keys that hold a status. */
  all: readonly string[];
}
export const USUAL_FLAGS: DoneFlags = { yesNo: YES_NO_FLAGS, all: DONE_FLAGS };

const ACHIEVEMENTS = words(
  `tested verified validated confirmed proven accepted achieved accomplished fulfilled satisfied met solved resolved fixed
   built created written coded developed added integrated migrated ported converted refactored documented translated
   delivered shipped released deployed published merged landed closed handled processed executed covered
   works working functional green ok success successful succeeded`,
);
const NOT_YET = words("not un non no never needs need must should can to be will requires skip");

/** `tested`, `isVerified` and `e2e_passed`, but not `notTested`, `mustPass` or `required`. */
export function isAchievement(key: string): boolean {
  const parts = key
    .split(/[^\p{L}\p{N}]+|(?<=[\p{Ll}\p{N}])(?=\p{Lu})/u)
    .map(plain)
    .filter(Boolean);
  const last = parts.at(-1) ?? "";
  return (ACHIEVEMENTS.includes(last) || YES_NO_FLAGS.includes(last)) && !parts.some((part) => NOT_YET.includes(part));
}

const SKIP_FLAGS = words(
  "skip skipped isskipped disabled isdisabled ignore ignored excluded cancelled canceled dropped deferred wontfix wontdo obsolete",
);
export const SWITCHES = [...SKIP_FLAGS, "enabled", "isenabled"];

/** Whether one of the `SWITCHES` takes its story out: `"skip": true`, `"skip": "needs a key"` or `"enabled": false`. */
export function switchesOff(key: string, word: string): boolean {
  if (!SKIP_FLAGS.includes(plain(key))) return /^(false|no|0)$/i.test(word);
  return (
    /^(true|yes|1)$/i.test(word) ||
    (plain(key).includes("skip") && stateOf(word) !== "open" && !/^(none|n\/a|-)$/i.test(word))
  );
}

export const KEYS = {
  id: words("id storyid taskid featureid key"),
  title: words("title name storytitle task feature story summary"),
  description: words("description details userstory story"),
  criteria: words(
    "acceptancecriteria acceptance criteria acceptancetests steps stepstoverify verification definitionofdone tests teststrategy",
  ),
  priority: words("priority order"),
  dependsOn: words("dependson dependencies blockedby depends deps requires after"),
  name: words("project projectname name title feature"),
  branch: words("branchname branch gitbranch"),
} as const;

const STATES: Record<Story["state"], readonly string[]> = {
  done: words(
    "true yes 1 done complete completed passed passes passing pass finished closed implemented verified merged shipped resolved",
  ),
  open: words(
    `false no 0 null todo pending open notstarted new ready backlog planned queued draft proposed approved incomplete notdone
     inprogress doing started active wip partial review inreview needsreview testing blocked waiting onhold fail failed failing`,
  ),
  dropped: words("skipped skip cancelled canceled dropped deferred wontfix wontdo obsolete"),
};

/** Undefined for a word that says neither. */
export function stateOf(word: string): Story["state"] | undefined {
  if (word.trim() === "") return "open";
  // `plain` would drop the sign of `-1` and of `!done`.
  if (/^\s*[-!]/.test(word)) return undefined;
  return (["done", "open", "dropped"] as const).find((state) => STATES[state].includes(plain(word)));
}

const OPPOSITES = [
  ["true", "false"],
  ["yes", "no"],
  ["1", "0"],
  ["passing", "failing"],
] as const;

/** `false` for `true`, `No` for `Yes`, and the reverse. Undefined for a status word, which has no one opposite. */
export function oppositeOf(word: string): string | undefined {
  const pair = OPPOSITES.find((it) => it.some((side) => side === plain(word)));
  const other = pair?.find((side) => side !== plain(word));
  return other && inCaseOf(word, other);
}

export function inCaseOf(model: string, word: string): string {
  if (/^[^a-z]*[A-Z][^a-z]*$/.test(model)) return word.toUpperCase();
  return /^[A-Z]/.test(model) ? word.replace(/^./, (first) => first.toUpperCase()) : word;
}

const RANKS = [
  words("critical urgent highest blocker"),
  words("high must musthave"),
  words("medium normal should shouldhave"),
  words("low could couldhave nicetohave"),
  words("lowest wont"),
];

/** From `2`, `P2`, `2 - soon` or `medium`. */
export function priorityOf(word: string): number | null {
  const number = /^\s*p?(-?\d+(?:\.\d+)?)/i.exec(word)?.[1];
  if (number) return Number(number);
  const rank = RANKS.findIndex((names) => names.includes(plain(word)));
  return rank < 0 ? null : rank;
}
