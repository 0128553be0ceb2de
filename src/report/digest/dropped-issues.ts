import { sameName } from "../../config/repo-name.ts";
import { bestEffort } from "../../github/errors.ts";
import type { IssueEvent } from "../../github/events.ts";
import type { Issue } from "../../github/issues.ts";
import { readSubject } from "../../github/subject.ts";
import { issueOfOwnPull } from "../../model/branch-names.ts";
import { pausedEvent } from "../../model/event.ts";
import { winningLabel } from "../../model/labels.ts";
import type { RepoRef, Snapshot } from "../../model/snapshot.ts";
import { githubOf, type RunContext } from "../../observe/context.ts";
import { parkingPost } from "../../posts/post.ts";
import { listUnreportedEvents, saveEvent } from "../../store/events.ts";
import { inlineCode } from "../../text/escape.ts";
import { reportedHolds } from "./post-digest.ts";

/**
 * An issue without a label is no longer polled. The owner may have taken it off to mean "answered", and would wait in
 * vain, so each parked issue among the last digest's holds that has left in this way gets an event.
 */
export async function noteDroppedIssues(run: RunContext, { repos, now }: Snapshot): Promise<void> {
  const { store } = run;
  for (const { repo: name, number, title, reason } of reportedHolds.read(store) ?? []) {
    const repo = repos.find((it) => it.name === name);
    if (!repo || number === null || (reason !== "needs-decision" && reason !== "needs-attention")) continue;
    if ([...repo.issues, ...repo.pulls].some((it) => it.number === number)) continue;
    if (listUnreportedEvents(store, "digested").some(({ event }) => event.repo === name && event.number === number))
      continue;
    const subject = await bestEffort(readSubject(githubOf(run, repo), name, number, null));
    const removal = subject?.issue && droppingEvent(subject.issue, repo);
    if (!removal) continue;
    const text = `Dropped, because ${inlineCode(removal.label ?? "")} was taken off. Apply ${inlineCode(repo.labels.ready)} to have ralph go on.`;
    saveEvent(store, { key: `dropped/${removal.id}`, at: now, event: pausedEvent(repo, { number, title }, text) });
  }
}

function droppingEvent(issue: Issue, { labels, viewer }: RepoRef): IssueEvent | null {
  const parks = parkingPost(issue, viewer)?.key.parks;
  if (!parks || !issue.isOpen || winningLabel(issue, labels) !== null) return null;
  const removal = issue.events.findLast(
    ({ kind, label }) => kind === "unlabeled" && sameName(label ?? "", labels[parks]),
  );
  if (!removal) return null;
  // With a pull request open, the work goes on there.
  const hadPull = issue.pulls.some(
    (pull) => issueOfOwnPull(pull, viewer) === issue.number && (pull.closedAt ?? Infinity) >= removal.at,
  );
  return hadPull ? null : removal;
}
