import { warnOfBadBytes } from "../../text/encoding.ts";
import { count, oneLine, truncate } from "../../text/plain-text.ts";
import { findCycle, planOrder, type StoryFinder, storyFinder } from "./plan-order.ts";
import { groupBy, isOpen, type Prd, type Story, storyName } from "./prd.ts";

interface Warning {
  kind: "duplicate-id" | "cycle" | "unknown-dependency" | "vague-criterion" | "no-criteria" | "too-large" | "encoding";
  story: string;
  message: string;
}

const MOST_CRITERIA = 10;
const VAGUE =
  /\b(?:(?:works?|working|functions?|behaves?|handled|handles?(?: \w+){0,2}) (?:correctly|properly|well|fine|appropriately|gracefully)|as (?:expected|intended)|looks? (?:good|nice|right|great)|(?:good|great|nice) (?:ux|ui|performance|user experience)|user.friendly|intuitive|easy to use|easily|seamless(?:ly)?|robust|clean code|high.quality|no bugs|(?:handles?|covers?) (?:all )?edge cases|is (?:fast|performant)\W*$|^(?:it|everything) works\W*$)/i;

/** What would waste iterations. Finished stories are spared the advice on wording. */
export function planWarnings(prd: Prd): Warning[] {
  const { stories } = prd;
  const find = storyFinder(stories);
  const hasCriteria =
    stories.filter(({ id, criteria }) => id !== null || criteria.length > 0).length > stories.length / 2;
  return [
    ...planEncodingWarnings(prd),
    ...duplicateIds(stories),
    ...planCycleWarning(stories),
    ...stories.filter(isOpen).flatMap((story) => [...unknownDependencies(story, find), ...wording(story, hasCriteria)]),
  ];
}

/** For the first bad byte in what ralph uses: the PRD's own fields, and its open stories. */
export function planEncodingWarnings({ name, description, branchName, stories, damagedLine }: Prd): Warning[] {
  const texts = stories
    .filter(isOpen)
    .flatMap((story) => [story.id, story.title, story.description, ...story.criteria, story.otherFields]);
  const used = [name, description, branchName, ...texts, damagedLine].join(" ");
  return warnOfBadBytes("The PRD", used).map((message) => ({ kind: "encoding", story: "", message }));
}

export function planCycleWarning(stories: readonly Story[]): Warning[] {
  const cycle = findCycle(stories);
  if (!cycle[0]) return [];
  return [
    warn(
      "cycle",
      cycle[0],
      `is in a dependency cycle: ${cycle.map(nameOf).join(" → ")}. Remove one of these dependencies.`,
    ),
  ];
}

function duplicateIds(stories: readonly Story[]): Warning[] {
  const byId = groupBy(stories, ({ id }) => id?.toLowerCase());
  return stories.flatMap((story) => {
    const same = (story.id !== null && byId.get(story.id.toLowerCase())) || [];
    return same[1] === story
      ? [warn("duplicate-id", story, `is a duplicate id, shared by ${same.length} stories. Give each its own.`)]
      : [];
  });
}

function unknownDependencies(story: Story, find: StoryFinder): Warning[] {
  return story.dependsOn
    .filter((id) => find(id, story).length === 0)
    .map((id) =>
      warn("unknown-dependency", story, `depends on ${quote(id)}, which is no story's id, so that is ignored.`),
    );
}

/** In a bare checklist the line is all there is, so it is the line that is checked. */
function wording(story: Story, hasCriteria: boolean): Warning[] {
  const { criteria, title } = story;
  const warnings = (hasCriteria ? criteria : [title, ...criteria])
    .filter((criterion) => VAGUE.test(criterion) && !criterion.includes("`"))
    .map((criterion) =>
      warn(
        "vague-criterion",
        story,
        `has a vague criterion: ${quote(criterion)}. Name a command, and what it must show.`,
      ),
    );
  if (hasCriteria && criteria.length === 0) {
    warnings.push(warn("no-criteria", story, "has no acceptance criteria. Add one that a command can check."));
  }
  if (criteria.length > MOST_CRITERIA) {
    warnings.push(warn("too-large", story, `has ${criteria.length} criteria, and may not fit one context. Split it.`));
  }
  return warnings;
}

function warn(kind: Warning["kind"], story: Story, problem: string): Warning {
  return { kind, story: nameOf(story), message: `${nameOf(story)} ${problem}` };
}

function nameOf({ id, title }: Story): string {
  return id === null ? quote(title) : oneLine(id);
}

function quote(text: string): string {
  return `"${truncate(oneLine(text), 80)}"`;
}

export function renderCheck(file: string, prd: Prd, warnings: readonly Warning[]): string {
  const { queue, stuck } = planOrder(prd.stories);
  const open = [...queue, ...stuck];
  const branch = prd.branchName ? `, on branch ${prd.branchName}` : "";
  const tag = prd.tag ? `, in the tag ${prd.tag.name}` : "";
  return [
    oneLine(`${file}: ${count(prd.stories.length, "story", "stories")}, ${open.length} open${tag}${branch}`),
    ...open.map((story, index) => `  ${index + 1}. ${truncate(oneLine(storyName(story)), 100)}`),
    ...warnings.map(({ message }) => `warning: ${message}`),
  ].join("\n");
}

export function renderCheckJson(prd: Prd, warnings: readonly Warning[]): object {
  const [next] = planOrder(prd.stories).queue;
  return {
    branchName: prd.branchName,
    tag: prd.tag?.name ?? null,
    open: prd.stories.filter(isOpen).length,
    next: next ? (next.id ?? next.title) : null,
    stories: prd.stories.map(({ id, title, state, criteria, dependsOn }) => ({
      id,
      title,
      state,
      criteria,
      dependsOn,
    })),
    warnings,
  };
}
