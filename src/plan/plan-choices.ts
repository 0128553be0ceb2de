// Which labels have a say over a task, and the settings that follow from them.

import { sameName } from "../config/repo-name.ts";
import { type Choices, listChoiceLabels, listKnownLabels, planChoices } from "../model/choices.ts";
import type { Reason } from "../model/hold.ts";
import type { Job, JobSettings } from "../model/job.ts";
import { hasLabel } from "../model/labels.ts";
import type { IssueView, PullView, RepoSnapshot } from "../model/snapshot.ts";
import { issueOf, type Work } from "../model/task.ts";
import { firstUnknown } from "../model/trust.ts";
import { parseFacts } from "../posts/facts.ts";
import { inlineCode } from "../text/escape.ts";
import { lateTimelineHold, unknownTrust } from "./plan-unread.ts";

export function planTaskChoices(work: Work, repo: RepoSnapshot): Choices {
  const job = work.kind === "resume" ? work.job : undefined;
  const { plan, ...choices } = planIssueChoices(issueOf(work), repo, job);
  const isPlanOnly = job ? job.spec.isPlanOnly : work.kind === "implement" && work.accepts !== "plan" && plan;
  return isPlanOnly ? { ...choices, plan: true } : choices;
}

/** What the labels of an issue and of its pull request choose. Those of the pull request win, except that it cannot ask for a plan. */
export function planIssueChoices(number: number, repo: RepoSnapshot, job?: Job): Choices {
  const pull = repo.pulls.find((it) => it.issue === number);
  const issue = repo.issues.find((it) => it.number === number);
  // The poll lists an issue only while it is ready or parked. After that, what it chose is taken from the job or from
  // the pull request's body, also where the issue happens to be at hand. So the board and the job always agree.
  const { model, effort } = (job ? job.spec.settings.chosen : pull && parseFacts(pull.body)?.chosen) ?? {};
  const remembered = { model: repo.config.agent.models.find((allowed) => allowed === model), effort, ignored: [] };
  const isLive = issue && (isPolled(issue, repo) || !(pull || job));
  const ofIssue: Choices = isLive ? withParentsPriority(issue, repo) : remembered;
  const ofPull = pull ? planChoices(pull, repo, repo.trust) : { ignored: [] };
  return { ...ofIssue, ...ofPull, plan: ofIssue.plan, ignored: [...ofIssue.ignored, ...ofPull.ignored] };
}

function isPolled(issue: IssueView, { labels }: RepoSnapshot): boolean {
  return [labels.ready, labels.needs_decision, labels.needs_attention].some((name) => hasLabel(issue, name));
}

/** The parts of an urgent issue are the newest issues, and would otherwise go last. */
function withParentsPriority(issue: IssueView, repo: RepoSnapshot): Choices {
  const { parent } = issue;
  const listed = parent && sameName(parent.repo, repo.name) && repo.issues.find((it) => it.number === parent.number);
  const first = listed && planChoices(listed, repo, repo.trust).first;
  return { ...(first && { first }), ...planChoices(issue, repo, repo.trust) };
}

/** The settings that a job runs with. They are resolved again whenever it is resumed, so a changed config or label takes effect. */
export function planSettings({ config: { agent } }: RepoSnapshot, { model, effort }: Choices): JobSettings {
  return {
    model: model ?? agent.model,
    effort: effort ?? agent.effort,
    ...((model || effort) && { chosen: { model, effort } }),
    timeoutMs: agent.timeout,
    budgetUsd: agent.budget_usd,
  };
}

/** Holds an issue or a pull request whose labels ralph cannot follow, since it would otherwise run on another model than was meant. */
export function choiceHold(item: IssueView | PullView, repo: RepoSnapshot, now: number): Reason | null {
  const applied = listChoiceLabels(item, repo).filter(
    ({ name }) => !repo.config.priorityLabels.some((it) => sameName(it, name)),
  );
  const late = applied.find(({ isLate }) => isLate);
  if (late) return lateTimelineHold(late.name, "updatedAt" in item ? now - item.updatedAt : 0);
  const unread = firstUnknown(
    applied.map(({ actor }) => actor),
    repo.trust,
  );
  if (unread) return unknownTrust(unread);
  const { unknown } = planChoices(item, repo, repo.trust);
  if (!unknown) return null;
  const known = listKnownLabels(repo.config).map((name) => inlineCode(name));
  return {
    reason: "label-unknown",
    detail: `${inlineCode(unknown)} means nothing to ralph. Take it off, or use one of: ${known.join(", ")}. A model must be in \`agent.models\`.`,
  };
}
