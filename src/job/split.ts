// An accepted split: filing its parts, and telling their parent when the last is closed. Each step is safe to repeat.

import { PARENT_LABEL } from "../config/config.ts";
import type { GitHub } from "../github/client.ts";
import { hasStatus } from "../github/errors.ts";
import { ensureLabels, offerLabel } from "../github/labels.ts";
import { createIssue, listIssuesBy } from "../github/own-issues.ts";
import { effortLabel, listLabelsMeaning, modelLabel, PLAN_LABEL } from "../model/choices.ts";
import { notedEvent } from "../model/event.ts";
import { labelChange } from "../model/labels.ts";
import type { Task } from "../model/task.ts";
import { githubOf, type RunContext } from "../observe/context.ts";
import { partsClosedKey } from "../plan/plan-parent.ts";
import { approverOf } from "../posts/approver.ts";
import { parseKey, renderPost } from "../posts/post.ts";
import { renderFiled, renderPartBody, renderPartsClosed } from "../posts/render-split.ts";
import { saveEvent } from "../store/events.ts";
import { count } from "../text/plain-text.ts";
import { ensureIssueComment } from "./issue-comment.ts";

type SplitTask = Extract<Task, { kind: "split" }>;
type EndTask = Extract<Task, { kind: "end-split" }>;

const PARENT_LABEL_DEFINITION = {
  name: PARENT_LABEL,
  color: "c5def5",
  description: "ralph split this, and waits for its parts",
};

/** The only place where a run applies `ready`. A trusted person has accepted the full text of each part. */
export async function fileParts(task: SplitTask, run: RunContext): Promise<void> {
  const { repo, issue, trigger, proposal } = task;
  const github = githubOf(run, repo);
  // This label keeps the parent in the poll. It goes on first, so that after a crash it shows that filing has begun.
  await offerLabel(github, repo.name, PARENT_LABEL_DEFINITION);
  await ensureLabels(github, repo.name, issue, { add: [PARENT_LABEL], remove: listLabelsMeaning(issue, PLAN_LABEL) });
  const parts = await ensureParts(task, github);
  const text = `Split into ${count(parts.length, "part")}: ${parts.map((number) => `${repo.name}#${number}`).join(", ")}.`;
  saveEvent(run.store, { key: `split/${proposal}`, at: run.now(), event: notedEvent(repo, task, text) });
  const key = { key: `${proposal}/filed`, trigger, filed: { proposal, parts } };
  await ensureIssueComment(github, repo, issue, key, renderFiled(parts, repo.labels.ready));
  await ensureLabels(github, repo.name, issue, labelChange(null, repo.labels));
}

export async function endSplit(task: EndTask, run: RunContext): Promise<void> {
  const { repo, issue, proposal, undone } = task;
  const github = githubOf(run, repo);
  const key = partsClosedKey(proposal);
  const { url } = await ensureIssueComment(github, repo, issue, { key }, renderPartsClosed(undone, repo.labels.ready));
  const event = notedEvent(repo, task, "Its last part is closed or merged, so you can close it.", {
    label: "details",
    url,
  });
  saveEvent(run.store, { key, at: run.now(), event });
  // The parent's label comes off last: while it is on, this task is planned again.
  await ensureLabels(github, repo.name, issue, labelChange(null, repo.labels));
  await ensureLabels(github, repo.name, issue, { add: [], remove: [PARENT_LABEL] });
}

/** Returns the parts' issue numbers. Each part has a hidden key, by which it is found after a crash, also if it is closed. */
async function ensureParts({ repo, issue, proposal, parts, choices }: SplitTask, github: GitHub): Promise<number[]> {
  const { id, name, viewer } = repo;
  const listFiled = async (): Promise<Map<string | undefined, { number: number }>> => {
    const logins = [...viewer.earlier, viewer.login];
    const issues = await Promise.all(logins.map((login) => listIssuesBy(github, id, login, "OPEN, CLOSED")));
    return new Map(issues.flat().map((it) => [parseKey(it, viewer)?.key, it]));
  };
  const { model, effort } = choices;
  const labels = [repo.labels.ready, ...(model ? [modelLabel(model)] : []), ...(effort ? [effortLabel(effort)] : [])];
  const approver = approverOf(issue, repo) ?? undefined;
  const filed = await listFiled();
  const numbers = new Map<number, number>();
  for (const part of parts) {
    const key = `${proposal}/part-${part.number}`;
    const after = part.after.flatMap((number) => numbers.get(number) ?? []);
    const body = renderPost({ key, parent: issue.number, approver }, renderPartBody(part, issue.number, after));
    const plain = { title: part.title, body, labels };
    const create = (): Promise<{ number: number }> =>
      createIssue(github, name, { ...plain, parent_issue_id: Number(issue.fullDatabaseId) }).catch((error: unknown) => {
        // A parent has room for 100 sub-issues, 8 levels deep. The body names the parent in any case.
        if (hasStatus(error, 422)) return createIssue(github, name, plain);
        throw error;
      });
    const { number } = filed.get(key) ?? (await github.createOnce(create, async () => (await listFiled()).get(key)));
    numbers.set(part.number, number);
  }
  return [...numbers.values()];
}
