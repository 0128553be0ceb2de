import type { Reference } from "../config/repo-name.ts";
import type { Issue } from "../github/issues.ts";
import type { IssueOrPull } from "../github/references.ts";
import { hasLabel } from "../model/labels.ts";
import type { RepoSnapshot, RepoTrouble } from "../model/snapshot.ts";
import { issueOf, type Plan } from "../model/task.ts";
import { planIssueChoices } from "../plan/plan-choices.ts";
import { describeChoices } from "../plan/render-plan.ts";
import { parseLessonsKey } from "../posts/lessons-body.ts";
import { parseLogBody } from "../report/log/parse-log-body.ts";
import { inlineCode } from "../text/escape.ts";
import { markdownToText } from "../text/parse.ts";
import { count } from "../text/plain-text.ts";
import type { Running } from "./read-state.ts";

/** What `ralph why` says. `detail` is plain text. */
export interface Answer extends Reference {
  title: string | null;
  state: "running" | "queued" | "held" | "in-review" | "ignored";
  /** A hold's reason, or why it is ignored. */
  reason: string | null;
  detail: string;
}

/** Null if the plan has nothing on it. An issue is answered for by its pull request too. */
export function planAnswer(number: number, repo: RepoSnapshot, plan: Plan, running: Running[]): Answer | null {
  const pull = repo.pulls.find((it) => it.number === number || it.issue === number);
  const title = [...repo.issues, ...repo.pulls].find((it) => it.number === number)?.title ?? pull?.title ?? null;
  const choices = planIssueChoices(pull?.issue ?? number, repo);
  const answer = (state: Answer["state"], detail: string, reason: string | null = null): Answer => ({
    repo: repo.name,
    number,
    title,
    state,
    reason,
    detail: [detail, describeChoices(choices)].filter(Boolean).join("\n"),
  });
  const isAbout = (other: number | null): boolean => other === number || other === pull?.number;
  const via = (other: number | null): string => (other === number ? "" : `Its pull request #${other}: `);

  const job = running.find((it) => it.repoId === repo.id && (isAbout(it.number) || it.issue === number));
  if (job) return answer("running", `ralph is working on it. ${job.doing}`);
  const ahead = plan.queue.findIndex((it) => it.repo === repo && (isAbout(it.number) || issueOf(it) === number));
  const task = plan.queue[ahead];
  if (task) {
    const position = ahead === 0 ? "It is next in the queue." : `It is queued behind ${count(ahead, "job")}.`;
    return answer("queued", via(task.number) + position);
  }
  const holds = plan.holds.filter((it) => it.repo === repo.name && isAbout(it.number));
  const reasons = holds.map((hold) => via(hold.number) + markdownToText(hold.detail));
  if (holds[0]) return answer("held", reasons.join("\n"), holds[0].reason);
  return pull ? answer("in-review", `It waits for your review, and has no unhandled feedback: ${pull.url}`) : null;
}

export function planUnlisted(about: Reference, trouble: RepoTrouble | undefined): Answer {
  const subject = { ...about, title: null };
  if (trouble) {
    const detail = `The whole repo is held. ${markdownToText(trouble.detail)}`;
    return { ...subject, state: "held", reason: trouble.reason, detail };
  }
  const detail = `${about.repo} is not in ralph's config. Add it under repos.`;
  return { ...subject, state: "ignored", reason: "repo-not-configured", detail };
}

/** `issue` is null for a pull request. */
export function planIgnored(item: IssueOrPull, issue: Issue | null, { name, labels, viewer }: RepoSnapshot): Answer {
  const ignored = (reason: string, detail: string): Answer => ({
    repo: name,
    number: item.number,
    title: issue?.title ?? null,
    state: "ignored",
    reason,
    detail: markdownToText(detail),
  });
  if (item.state !== "open")
    return ignored("closed", !issue && item.state === "done" ? "It is merged." : "It is closed.");
  if (parseLessonsKey(item.pullBody ?? ""))
    return ignored(
      "lessons",
      "It proposes rules from your feedback. Merge it to accept them. ralph does not revise it.",
    );
  if (!issue) return ignored("not-ralphs", "It is not one of ralph's pull requests, and ralph revises only its own.");
  if (parseLogBody(issue, viewer)) return ignored("log", "It is ralph's log, where the digests appear.");

  const [ready, backlog] = [inlineCode(labels.ready), inlineCode(labels.backlog)];
  if (hasLabel(issue, labels.backlog))
    return ignored("backlog", `It is labelled ${backlog}. Apply ${ready} to release it.`);
  if (hasLabel(issue, labels.ready))
    return ignored("not-listed", `It is labelled ${ready}, but GitHub does not list it yet. Ask again in a minute.`);
  return ignored("not-ready", `It has no ${ready} label. Apply it to hand the issue to ralph.`);
}
