import type { Comment } from "../github/shapes.ts";
import { type Choices, planChoices } from "../model/choices.ts";
import type { Job, JobSettings, JobSpec } from "../model/job.ts";
import type { IssueView, RepoSnapshot } from "../model/snapshot.ts";
import type { Work } from "../model/task.ts";
import { issueOf, type NewTask, purposeOf } from "../model/task.ts";
import { admit, admitTitle, approvalOf, isBot } from "../model/trust.ts";
import { parseFacts } from "../posts/facts.ts";
import { isOwnPost, parkingPost, parseKey } from "../posts/post.ts";

const ASKS_FOR_SPLIT = /\b(split|break (it |this )?(up|down)|divide|smaller (parts|issues|pieces))/i;

export function planTaskChoices(work: Work, repo: RepoSnapshot): Choices {
  const known = { issue: "issue" in work ? work.issue : undefined, job: work.kind === "resume" ? work.job : undefined };
  const { plan, ...choices } = planIssueChoices(issueOf(work), repo, known);
  const plans =
    work.kind === "resume" ? work.job.spec.plans : work.kind === "implement" && work.accepts !== "plan" && plan;
  return plans ? { ...choices, plan: true } : choices;
}

/** What the labels of an issue and of its pull request choose. Those of the pull request win, except that it cannot ask for a plan. */
export function planIssueChoices(
  number: number,
  repo: RepoSnapshot,
  known: { issue?: IssueView; job?: Job } = {},
): Choices {
  const pull = repo.pulls.find((it) => it.issue === number);
  const issue = known.issue ?? repo.issues.find((it) => it.number === number);
  // An issue that has lost its `ready` is not polled, so what it chose is taken from the job or the pull request's body.
  const { model, effort } = (known.job ? known.job.spec.settings.chosen : pull && parseFacts(pull.body)?.chosen) ?? {};
  const remembered = { model: repo.config.agent.models.find((allowed) => allowed === model), effort, ignored: [] };
  const ofIssue: Choices = issue ? planChoices(issue, repo, repo.trust) : remembered;
  const ofPull = pull ? planChoices(pull, repo, repo.trust) : { ignored: [] };
  return { ...ofIssue, ...ofPull, plan: ofIssue.plan, ignored: [...ofIssue.ignored, ...ofPull.ignored] };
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

/** What the job for a task is to do. */
export function planSpec(task: NewTask): JobSpec {
  const { repo } = task;
  const issue = repo.issues.find(({ number }) => number === issueOf(task));
  const approval = issue && approvalOf(issue, repo.labels.ready, repo.trust);
  return {
    kind: task.kind,
    repoId: repo.id,
    repo: repo.name,
    issue: issueOf(task),
    title: admitTitle(task.title),
    url: task.url,
    trigger: task.kind === "implement" ? task.trigger : task.feedback.settles.join(" "),
    approval: approval?.kind === "approved" ? approval.event.id : null,
    purpose: purposeOf(task) ?? "new",
    seenComments: issue?.isOpen ? issue.comments.map(({ id }) => id) : null,
    feedback: task.kind === "revise" ? task.feedback : null,
    settings: task.settings,
    plans: task.choices.plan === true,
    maySplit: task.kind === "implement" && maySplit(task),
    buildsOn: task.kind === "implement" ? task.buildsOn?.map(({ number }) => number) : undefined,
    backlogLabel: repo.labels.backlog,
  };
}

/** Not once it has a pull request. A part of a split is split again only if the owner asks, by a label or in a comment. */
function maySplit({ issue, repo, choices }: Extract<NewTask, { kind: "implement" }>): boolean {
  const { pulls, viewer, trust } = repo;
  if (pulls.some((pull) => pull.issue === issue.number)) return false;
  if (parseKey(issue, viewer)?.parent === undefined || choices.plan) return true;
  const asks = (comment: Comment): boolean =>
    !isOwnPost(comment, viewer) && !isBot(comment.author) && ASKS_FOR_SPLIT.test(admit(comment, trust) ?? "");
  const isAnswer = parkingPost(issue, viewer)?.key.proposal === "split";
  return isAnswer || issue.comments.some(asks);
}
