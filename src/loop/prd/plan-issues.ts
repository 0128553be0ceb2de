import { sameName } from "../../config/repo-name.ts";
import { renderPost } from "../../posts/post.ts";
import { fingerprint } from "../../system/fingerprint.ts";
import { UserError } from "../../system/user-error.ts";
import {
  bullets,
  inlineCode,
  outputBlock,
  paragraphs,
  plainTitle,
  quoted,
  safeInline,
  safeMarkdown,
} from "../../text/escape.ts";
import { oneLine, truncate } from "../../text/plain-text.ts";
import { dependenciesOf, planOrder, storyFinder } from "./plan-order.ts";
import { planCycleWarning } from "./plan-warnings.ts";
import { groupBy, isOpen, type Prd, type Story, storyName } from "./prd.ts";

export const STORY_KEY = "story-";

/** An issue that an earlier `ralph prd issues` filed. */
export interface FiledIssue {
  number: number;
  isOpen: boolean;
  labels: string[];
}

export interface IssueStep {
  story: Story;
  /** The hidden key, by which the issue is found again. */
  key: string;
  title: string;
  /** The stories that a new issue waits for. They all come earlier in the plan. */
  after: Story[];
  filed: FiledIssue | null;
  action: "file" | "release" | "keep";
}

interface IssuePolicy {
  parallel: boolean;
  /** Filed issues that carry this label are released. Null releases none. */
  release: string | null;
}

/**
 * One step for each open story, in the order of work. Stories build on each other whether they say so or not, and each
 * issue starts from the base branch, so each waits for the one before it unless `parallel` is set.
 */
export function planIssues(
  prd: Prd,
  filed: ReadonlyMap<string, FiledIssue>,
  { parallel, release }: IssuePolicy,
): IssueStep[] {
  const [cycle] = planCycleWarning(prd.stories);
  if (cycle)
    throw new UserError(cycle.message, { hint: "No issue was filed: these would wait for each other for ever." });
  const steps: IssueStep[] = [];
  const [find, keys] = [storyFinder(prd.stories), keysOf(prd)];
  let previous: Story | undefined;
  for (const story of planOrder(prd.stories).queue) {
    const key = keys.get(story) ?? "";
    const after = new Set([...dependenciesOf(story, find).filter(isOpen), ...(previous ? [previous] : [])]);
    const issue = filed.get(key) ?? null;
    const isHeld = issue?.isOpen && issue.labels.some((label) => sameName(label, release ?? ""));
    const action = issue ? (isHeld ? "release" : "keep") : "file";
    steps.push({ story, key, title: plainTitle(storyName(story)), after: [...after], filed: issue, action });
    if (!parallel && (issue?.isOpen ?? true)) previous = story;
  }
  return steps;
}

/** Every PRD has a US-001, so an id names a story only together with a branch. */
function keysOf({ branchName, name, stories }: Prd): Map<Story, string> {
  const identity = ({ id, title }: Story): string =>
    JSON.stringify(branchName && id ? [branchName, id] : [branchName ?? name, id, title]);
  return new Map(
    [...groupBy(stories, identity)].flatMap(([shared, same]) =>
      same.map((story, occurrence) => [story, STORY_KEY + fingerprint(`${shared}${occurrence}`, 20)] as const),
    ),
  );
}

/** The PRD's own words stand in quotes, where the night reads no dependencies. */
export function renderStoryIssue({ story, key }: IssueStep, prd: Prd, after: readonly number[]): string {
  const criteria = truncate(bullets(story.criteria.map((criterion) => `[ ] ${safeInline(criterion, 2000)}`)), 25_000);
  return renderPost(
    { key },
    paragraphs(
      after.map((number) => `After #${number}`).join("\n"),
      quoted(safeMarkdown(story.description || story.title, 15_000)),
      criteria && `### Acceptance criteria\n\n${quoted(criteria)}`,
      story.otherFields && `### More from the PRD\n\n${outputBlock(truncate(story.otherFields, 10_000))}`,
      `This is one story of ${prd.name ? `the PRD ${inlineCode(prd.name)}` : "a PRD"}, and the others have issues of their own.`,
      prd.description && quoted(safeMarkdown(prd.description, 2000)),
    ),
  );
}

const WORDS = {
  done: { file: "filed", release: "released", keep: "already filed" },
  planned: { file: "would file", release: "would release", keep: "already filed" },
} as const;

/** One line for the terminal. `numbers` has the issues that exist by now. */
export function renderStep(step: IssueStep, numbers: ReadonlyMap<Story, number>, tense: keyof typeof WORDS): string {
  const nameOf = (story: Story): string =>
    numbers.has(story) ? `#${numbers.get(story)}` : oneLine(story.id ?? story.title);
  const issue = numbers.has(step.story) ? `${nameOf(step.story)} ` : "";
  const waits = !step.filed && step.after.length > 0 ? ` (after ${step.after.map(nameOf).join(", ")})` : "";
  return `${WORDS[tense][step.action].padEnd(14)}${issue}${step.title}${step.filed?.isOpen === false ? " (closed)" : waits}`;
}

/** An issue's text is the owner's once it is filed, so a story put in before it cannot make it wait. */
export function renderOrderWarnings(steps: readonly IssueStep[], numbers: ReadonlyMap<Story, number>): string[] {
  const unfiled = new Set(steps.filter(({ filed }) => !filed).map(({ story }) => story));
  const isNew = (story: Story): boolean => unfiled.has(story);
  return steps.flatMap(({ filed, after }) =>
    (filed?.isOpen ? after.filter(isNew) : []).map(
      (story) =>
        `warning: #${filed?.number} was filed before a story that now comes first. Add "After #${numbers.get(story) ?? "N"}" to it.`,
    ),
  );
}
