import { renderPost } from "../../posts/post.ts";
import { bullets, inlineCode, outputBlock, paragraphs, quoted, safeInline, safeMarkdown } from "../../text/escape.ts";
import { oneLine, truncate } from "../../text/plain-text.ts";
import type { IssueStep } from "./plan-issues.ts";
import type { Prd, Story } from "./prd.ts";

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
  const isNew = (story: Story): boolean => steps.some((step) => step.story === story && !step.filed);
  return steps.flatMap(({ filed, after }) =>
    (filed?.isOpen ? after.filter(isNew) : []).map(
      (story) =>
        `warning: #${filed?.number} was filed before a story that now comes first. Add "After #${numbers.get(story) ?? "N"}" to it.`,
    ),
  );
}
