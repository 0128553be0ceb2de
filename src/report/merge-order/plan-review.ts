import type { Change } from "../../evidence/flag.ts";
import { withoutClearedFlags } from "../../evidence/test-runs.ts";
import { type Collision, rivalsOf } from "../../model/merge-target.ts";
import { listChains, numbersOf } from "../../model/stack.ts";
import { inlineCode } from "../../text/escape.ts";
import { count, renderSome } from "../../text/plain-text.ts";
import { planCompatible, planHotFiles } from "./collisions.ts";
import type { Breakage, Conflicts, OpenPull, PullHead, RepoReview, ReviewItem, Survey, Verdict } from "./review.ts";

interface ReviewInputs {
  pulls: readonly OpenPull[];
  survey: Survey;
  verdict: Verdict | null;
  /** Those that conflicted when the order was really merged. */
  refused: Conflicts;
}

export type ReviewPlan = Pick<RepoReview, "items" | "hotFiles" | "together">;

export const CI_NOT_RUN = "CI has not run";
export const QUICK_BY_ITSELF = "quick by itself, but its chain needs care";
const SMALL = { lines: 100, files: 5 };
export const GROUPS: ReviewItem["group"][] = ["quick", "care", "wait"];

/** Every pull request lands in one group, and all but the quick ones say why. */
export function planReview(inputs: ReviewInputs): ReviewPlan {
  const { pulls, survey, verdict } = inputs;
  const candidates = pulls.filter((pull) => ownObstacle(pull, survey) === null).map(({ number }) => number);
  const chosen = planCompatible(candidates, survey.collisions.pairs);
  const breakages = standingBreakages(inputs);
  const items = listChains(pulls.map((pull) => planItem(pull, chosen, breakages, inputs)))
    .flatMap(planChain)
    .sort((a, b) => GROUPS.indexOf(a.group) - GROUPS.indexOf(b.group));
  return {
    items,
    hotFiles: planHotFiles(survey.collisions.pairs.filter((pair) => isOwnCostlyCollision(pair, inputs))),
    together: planTogether(orderOf({ items }), breakages, verdict?.base === survey.base ? verdict : null),
  };
}

/** Those to merge, first to last. */
export function orderOf({ items }: Pick<ReviewPlan, "items">): PullHead[] {
  return items.filter(({ group }) => group !== "wait").map(({ number, head }) => ({ number, head }));
}

/** The members that can be merged share one group. A member that must wait, and all above it, go to `wait`. */
function planChain(members: ReviewItem[]): ReviewItem[] {
  if (members.length === 1) return members;
  const chain = numbersOf(members);
  const items = members.map((item): ReviewItem => {
    const stuck = members.find(({ number, group }) => group === "wait" && item.below?.includes(number));
    const reasons = [`waits for [#${stuck?.number}](${stuck?.url}) below it`];
    return stuck && item.group !== "wait" ? { ...item, chain, group: "wait", reasons } : { ...item, chain };
  });
  if (!items.some(({ group }) => group === "care")) return items;
  return items.map((item) => (item.group === "quick" ? { ...item, group: "care", reasons: [QUICK_BY_ITSELF] } : item));
}

/** A stacked pull request also collides with whatever collides with one below it. That says nothing more about the file. */
function isOwnCostlyCollision({ numbers, files, isByRule }: Collision, { pulls, survey }: ReviewInputs): boolean {
  const inherits = (upper: number, rival: number): boolean => {
    const below = pulls.find(({ number }) => number === upper)?.below ?? [];
    const theirs = rivalsOf(rival, survey.collisions.pairs).filter(({ number }) => below.includes(number));
    return theirs.length > 0 && files.every((path) => theirs.some((it) => it.files.includes(path)));
  };
  return !isByRule && !inherits(numbers[0], numbers[1]) && !inherits(numbers[1], numbers[0]);
}

function planItem(pull: OpenPull, chosen: number[], breakages: Breakage[], inputs: ReviewInputs): ReviewItem {
  const { pulls, survey, refused } = inputs;
  const change = withoutClearedFlags(survey.changes.find(({ head }) => head === pull.head) as Change, pull.oldTests);
  const collidesWith = rivalsOf(pull.number, survey.collisions.pairs);
  const link = (number: number): string => {
    const url = pulls.find((it) => it.number === number)?.url ?? pull.url.replace(/\d+$/, String(number));
    return `[#${number}](${url})`;
  };
  const ahead = collidesWith.filter(({ number }) => chosen.includes(number));
  const broken = breakages.find(({ culprit }) => culprit?.number === pull.number);
  const late = refused.find(({ number }) => number === pull.number);
  const obstacles = [
    ownObstacle(pull, survey),
    ahead.length > 0 &&
      `will conflict with ${renderSome(ahead.map(({ number }) => link(number)))}${inFiles(ahead.flatMap(({ files }) => files))}${byRule(ahead)}`,
    late && `will conflict with those before it${inFiles(late.files)}`,
    broken && describeBreakage(broken, link),
  ].filter((it) => typeof it === "string");
  if (obstacles.length > 0) return { ...pull, change, collidesWith, group: "wait", reasons: obstacles };

  const isSuspect = breakages.some(({ culprit, suspects }) => !culprit && suspects.includes(pull.number));
  const reasons = [...doubtsAbout(pull, change, pulls), ...(isSuspect ? ["may be what breaks `verify`"] : [])];
  const group = reasons.length + change.flags.length > 0 ? "care" : "quick";
  return { ...pull, change, collidesWith, group, reasons };
}

function ownObstacle(
  { number, blocker, checks, conflicts, isBehind }: OpenPull,
  { collisions }: Survey,
): string | null {
  // After a squash below it, git reports conflicts that go away when ralph brings it up to date.
  if (isBehind) return blocker;
  const conflict = collisions.withBase.find((it) => it.number === number);
  if (conflict || conflicts)
    return `conflicts with the base${inFiles(conflict?.files ?? [])}${byRule(conflict ? [conflict] : [])}`;
  return blocker ?? (checks === "red" ? "CI is red" : null);
}

function doubtsAbout(
  { verified, checks, whyPending, doubts = [] }: OpenPull,
  { size }: Change,
  pulls: readonly OpenPull[],
): string[] {
  const all = [
    size.additions + size.deletions > SMALL.lines ? "large" : size.files > SMALL.files && count(size.files, "file"),
    !verified && "not verified",
    checks === "pending" && (whyPending ?? "CI is running"),
    checks === "unreadable" && "CI cannot be read",
    // In a repo that has no CI, `verify` is all the green there is.
    checks === "none" && pulls.some((other) => other.checks !== "none") && CI_NOT_RUN,
    ...doubts,
  ];
  return [...new Set(all.filter((it) => it !== false))];
}

function describeBreakage({ partner }: Breakage, link: (number: number) => string): string {
  if (partner === "base") return "fails `verify` when merged into the base";
  return `fails \`verify\` together with ${partner ? link(partner.number) : "those before it"}`;
}

/** A culprit stays one after its partner is merged, and until either of the two changes. */
function standingBreakages({ pulls, survey, verdict }: ReviewInputs): Breakage[] {
  if (verdict?.together.kind !== "checked") return [];
  const isSameBase = verdict.base === survey.base;
  const isOpen = ({ number, head }: PullHead): boolean => pulls.some((it) => it.number === number && it.head === head);
  return verdict.together.breakages.filter(({ culprit, partner, suspects }) => {
    if (!culprit) return pulls.some(({ number }) => suspects.includes(number));
    if (!isOpen(culprit)) return false;
    if (partner === null || partner === "base" || isOpen(partner)) return true;
    return !isSameBase && !pulls.some(({ number }) => number === partner.number);
  });
}

function planTogether(order: PullHead[], breakages: Breakage[], verdict: Verdict | null): RepoReview["together"] {
  const { together } = verdict ?? {};
  if (together?.kind === "base-fails")
    return { kind: "base-fails", failures: [{ numbers: [], output: together.output }] };
  const failures = breakages.map(({ suspects, output }) => ({ numbers: suspects, output }));
  const heads = (branches: PullHead[]): string => String(branches.map(({ head }) => head).sort());
  const passed = together !== undefined && order.length > 1 && heads(together.passed) === heads(order);
  return { kind: passed ? "passed" : "unknown", failures };
}

function byRule(conflicts: Conflicts): string {
  const isFree = conflicts.length > 0 && conflicts.every(({ isByRule }) => isByRule);
  return isFree ? ", which ralph will resolve with no session" : "";
}

function inFiles(files: readonly string[]): string {
  return files.length > 0 ? ` in ${renderSome([...new Set(files)].map((path) => inlineCode(path, 60)))}` : "";
}
