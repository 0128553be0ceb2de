// GitHub tells nobody of their own posts. On a second account's token, a mention reaches the owner's phone.
import { sameName } from "../config/repo-name.ts";
import type { Issue } from "../github/issues.ts";
import type { Login } from "../github/shapes.ts";
import type { Place } from "../model/snapshot.ts";
import type { Task } from "../model/task.ts";
import { lastLabelled } from "../model/trust.ts";
import type { Store } from "../store/database.ts";
import { readRecord, writeRecord } from "../store/records.ts";

/** Whoever applied `ready`, and so waits for the result. */
export function approverOf(issue: Issue | null, { labels }: Pick<Place, "labels">): Login {
  return issue?.events[lastLabelled(issue, labels.ready)]?.actor ?? null;
}

/** Null when there is nobody but ralph's own account, or a bot. */
export function renderMention(logins: readonly Login[], viewer: string): string | null {
  const people = new Set(logins.filter((login) => login && !sameName(login, viewer) && !login.endsWith("[bot]")));
  return people.size > 0 ? `cc ${[...people].map((login) => `@${login}`).join(" ")}` : null;
}

/** For the digest, which is written when the issues have left the plan. */
export function rememberApprovers(store: Store, queue: readonly Task[]): void {
  const approvers = new Map<string, Login>();
  for (const task of queue)
    if (task.kind === "implement") approvers.set(task.place.repo.id, approverOf(task.issue, task.place));
  for (const [repoId, login] of approvers)
    if (login !== readApprover(store, repoId)) writeRecord(store, `approver:${repoId}`, login);
}

export function readApprover(store: Store, repoId: string): Login {
  return readRecord<string>(store, `approver:${repoId}`);
}
