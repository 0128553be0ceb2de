import { sameName } from "../../config/repo-name.ts";
import { fingerprint } from "../../system/fingerprint.ts";
import { UserError } from "../../system/user-error.ts";
import { plainTitle } from "../../text/escape.ts";
import { dependenciesOf, planOrder } from "./plan-order.ts";
import { planCycleWarning } from "./plan-warnings.ts";
import { isOpen, type Prd, type Story, storyName } from "./prd.ts";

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
  for (const story of planOrder(prd.stories).queue) {
    const key = keyOf(story, prd);
    const previous = parallel ? undefined : steps.findLast((step) => step.filed?.isOpen ?? true)?.story;
    const after = new Set([...dependenciesOf(story, prd.stories).filter(isOpen), ...(previous ? [previous] : [])]);
    const issue = filed.get(key) ?? null;
    const isHeld = issue?.isOpen && issue.labels.some((label) => sameName(label, release ?? ""));
    const action = issue ? (isHeld ? "release" : "keep") : "file";
    steps.push({ story, key, title: plainTitle(storyName(story)), after: [...after], filed: issue, action });
  }
  return steps;
}

/** Every PRD has a US-001, so an id names a story only together with a branch. */
function keyOf(story: Story, { branchName, name, stories }: Prd): string {
  const identity = ({ id, title }: Story): string =>
    JSON.stringify(branchName && id ? [branchName, id] : [branchName ?? name, id, title]);
  const occurrence = stories.filter((other) => identity(other) === identity(story)).indexOf(story);
  return STORY_KEY + fingerprint(`${identity(story)}${occurrence}`, 20);
}
