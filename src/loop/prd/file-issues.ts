import type { LabelNames } from "../../config/config.ts";
import type { GitHub } from "../../github/client.ts";
import { readIssues } from "../../github/issues.ts";
import { ensureLabelExists, ensureLabels } from "../../github/labels.ts";
import { createIssue, type IssueSummary, listIssuesBy } from "../../github/own-issues.ts";
import { requireAll } from "../../github/paging.ts";
import { type Listing, pollRepos } from "../../github/poll.ts";
import { parseKey } from "../../posts/post.ts";
import { UserError } from "../../system/user-error.ts";
import { type FiledIssue, type IssueStep, renderStoryIssue, STORY_KEY } from "./plan-issues.ts";
import type { Prd, Story } from "./prd.ts";

/** The repo, if this token can file labelled issues there. Without triage access GitHub drops the labels in silence. */
export async function readDestination(github: GitHub, name: string, labels: LabelNames): Promise<Listing> {
  const [poll] = await pollRepos(github, [{ name, labels }]);
  if (poll?.kind === "failed") throw poll.error;
  if (poll?.kind !== "listed") {
    throw new UserError(`${name} does not exist, or the token cannot see it.`, {
      hint: "Check the name and the token's access.",
    });
  }
  const { isArchived, hasIssuesEnabled, viewerPermission } = poll;
  if (isArchived || !hasIssuesEnabled) {
    throw new UserError(`${name} takes no new issues.`, {
      hint: isArchived ? "Unarchive it." : "Switch issues on in its settings.",
    });
  }
  if (viewerPermission === "READ" || viewerPermission === "TRIAGE") {
    throw new UserError(`${poll.login} has no write access to ${name}.`, {
      hint: "Use the token of an account that has.",
    });
  }
  return poll;
}

/** The issues that earlier calls filed, by key. Closed ones count, so that finished work is not filed again. */
export async function readFiledIssues(github: GitHub, to: Listing): Promise<Map<string, FiledIssue>> {
  const summaries = await listStoryIssues(github, to);
  const open = await readIssues(
    github,
    [...summaries.values()].filter(({ isOpen }) => isOpen).map(({ id }) => id),
  ).then(requireAll);
  const labelsOf = (number: number): string[] => open.find((issue) => issue.number === number)?.labels ?? [];
  return new Map(
    [...summaries].map(([key, { number, isOpen }]) => [key, { number, isOpen, labels: labelsOf(number) }]),
  );
}

interface Filing {
  prd: Prd;
  steps: readonly IssueStep[];
  label: "ready" | "backlog";
  /** Called as each step is done, so that an interrupted call has said what it filed. */
  onStep(step: IssueStep, numbers: ReadonlyMap<Story, number>): void;
}

export async function ensureIssues(
  github: GitHub,
  to: Listing,
  { prd, steps, label, onStep }: Filing,
): Promise<Map<Story, number>> {
  const [repo, name] = [to.name, to.labels[label]];
  if (to.missingLabels.includes(label) && steps.some(({ action }) => action !== "keep")) {
    await ensureLabelExists(github, repo, label, name);
  }
  const numbers = new Map<Story, number>();
  const create = (step: IssueStep): Promise<{ number: number }> => {
    const body = renderStoryIssue(
      step,
      prd,
      step.after.flatMap((story) => numbers.get(story) ?? []),
    );
    return github.createOnce(
      () => createIssue(github, repo, { title: step.title, body, labels: [name] }),
      async () => (await listStoryIssues(github, to)).get(step.key),
    );
  };
  for (const step of steps) {
    numbers.set(step.story, (step.filed ?? (await create(step))).number);
    if (step.filed && step.action === "release") {
      await ensureLabels(github, repo, step.filed, { add: [name], remove: [to.labels.backlog] });
    }
    onStep(step, numbers);
  }
  return numbers;
}

async function listStoryIssues(github: GitHub, { id, login }: Listing): Promise<Map<string, IssueSummary>> {
  const issues = await listIssuesBy(github, id, login, "OPEN, CLOSED");
  const keyed = issues.map((issue) => [parseKey(issue, { login, earlier: [] })?.key ?? "", issue] as const);
  return new Map(keyed.filter(([key]) => key.startsWith(STORY_KEY)));
}
