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
export const YES_NO_FLAGS = words(
  "passes passed passing pass done isdone completed complete iscompleted iscomplete finished implemented checked",
);
export const DONE_FLAGS = [...YES_NO_FLAGS, "status", "state"];

export const KEYS = {
  id: words("id storyid taskid featureid key"),
  title: words("title name storytitle task feature story summary"),
  description: words("description details userstory story"),
  criteria: words(
    "acceptancecriteria acceptance criteria acceptancetests steps stepstoverify verification definitionofdone tests",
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
