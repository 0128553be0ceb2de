import { sameName } from "../../config/repo-name.ts";
import { bestEffort } from "../../github/errors.ts";
import type { Issue, IssueEvent } from "../../github/issues.ts";
import { readSubject } from "../../github/subject.ts";
import { issueOfOwnPull } from "../../model/branch-names.ts";
import type { NightEvent } from "../../model/event.ts";
import { winningLabel } from "../../model/labels.ts";
import type { Place, Snapshot } from "../../model/snapshot.ts";
import type { Hold } from "../../model/task.ts";
import type { Sources } from "../../observe/observe.ts";
import { parkingPost } from "../../plan/plan-issue.ts";
import { listUntoldEvents, saveEvent } from "../../store/events.ts";
import { inlineCode } from "../../text/escape.ts";

/**
 * An issue without a label is no longer polled. The owner may have taken it off to mean "answered", and would wait in
 * vain, so each parked issue among the `told` holds that has left in this way gets an event.
 */
export async function noteDroppedIssues(
  { connections, store }: Sources,
  { repos, now }: Snapshot,
  told: readonly Hold[],
): Promise<void> {
  for (const { repo, number, title, reason } of told) {
    const place = repos.find((it) => it.repo.name === repo);
    if (!place || number === null || (reason !== "needs-decision" && reason !== "needs-attention")) continue;
    if ([...place.issues, ...place.pulls].some((it) => it.number === number)) continue;
    const untold = listUntoldEvents<NightEvent>(store, "digested");
    if (untold.some(({ event }) => event.repo === repo && event.number === number)) continue;
    const subject = await bestEffort(readSubject(connections(place.config.name).github, repo, number, null));
    const removal = subject?.issue && droppingEvent(subject.issue, place);
    if (!removal) continue;
    const text = `Dropped, because ${inlineCode(removal.label ?? "")} was taken off. Apply ${inlineCode(place.labels.ready)} to have ralph go on.`;
    const { isPrivate } = place.repo;
    const event: NightEvent = { kind: "paused", repo, isPrivate, number, title, link: null, text, notes: [] };
    saveEvent(store, { key: `dropped/${removal.id}`, at: now, event });
  }
}

function droppingEvent(issue: Issue, { labels, viewer }: Place): IssueEvent | null {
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
