import type { JobSettings, JobSpec } from "../model/job.ts";
import type { RepoSnapshot } from "../model/snapshot.ts";
import { issueOf, type NewTask, purposeOf } from "../model/task.ts";
import { admitTitle, approvalOf } from "../model/trust.ts";

/** The settings that a job runs with. They are resolved again whenever it is resumed, so a changed config takes effect. */
export function planSettings({ config: { agent } }: RepoSnapshot): JobSettings {
  return { model: agent.model, effort: agent.effort, timeoutMs: agent.timeout, budgetUsd: agent.budget_usd };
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
  };
}
