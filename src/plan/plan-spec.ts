import type { Comment } from "../github/shapes.ts";
import type { JobSpec } from "../model/job.ts";
import { issueOf, type NewTask, purposeOf } from "../model/task.ts";
import { admit, admitTitle, approvalOf, isBot } from "../model/trust.ts";
import { isOwnPost, parkingPost, parseKey } from "../posts/post.ts";

const ASKS_FOR_SPLIT =
  /(?<!(n['’]t|not|no|never)( need)?( to)? |[.`\w])(split( (it|this|that|up|in|into|further|again)\b|[.!?]?$)|(break|divide) (it |this )?(up|down|into)\b)|smaller (parts|issues|pieces)/im;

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
    isPlanOnly: task.choices.plan === true,
    maySplit: task.kind === "implement" && maySplit(task),
    buildsOn: task.kind === "implement" ? task.buildsOn?.map(({ number }) => number) : undefined,
    backlogLabel: repo.labels.backlog,
  };
}

/**
 * Whether the agent may propose a split. It may not once the issue has a pull request. A part of a split is split again
 * only if the owner asks, by a label or in a comment.
 */
function maySplit({ issue, repo, choices }: Extract<NewTask, { kind: "implement" }>): boolean {
  const { pulls, viewer, trust } = repo;
  if (pulls.some((pull) => pull.issue === issue.number)) return false;
  if (parseKey(issue, viewer)?.parent === undefined || choices.plan) return true;
  const asks = (comment: Comment): boolean =>
    !isOwnPost(comment, viewer) && !isBot(comment.author) && ASKS_FOR_SPLIT.test(admit(comment, trust) ?? "");
  const isAnswer = parkingPost(issue, viewer)?.key.proposal === "split";
  return isAnswer || issue.comments.some(asks);
}
