import { ensureLabels } from "../../github/labels.ts";
import type { Subject } from "../../github/subject.ts";
import { hasUnpushed, type Job, type Outcome, verificationOf } from "../../model/job.ts";
import { labelChange } from "../../model/labels.ts";
import { lastLabelled } from "../../model/trust.ts";
import { findPost, isOwnPost } from "../../posts/post.ts";
import { renderParking, renderSummary } from "../../posts/render-comments.ts";
import { NO_VERIFY, renderVerdict } from "../../posts/render-outcome.ts";
import { paragraphs, safeInline } from "../../text/escape.ts";
import { count } from "../../text/plain-text.ts";
import { parkingOf, pullOf } from "./plan-publication.ts";
import type { Poster } from "./poster.ts";
import type { Destination } from "./push.ts";

/** Says on the issue how its job ended, and sets its labels. */
export async function announceIssue(
  job: Job,
  outcome: Outcome,
  subject: Subject,
  { github, place }: Destination,
  poster: Poster,
): Promise<Job> {
  const { issue } = subject;
  const parks = parkingOf(job, outcome);
  const key = { key: job.id, trigger: job.trigger };
  const pull = pullOf(job, subject, place.viewer);
  const openedHere = job.pull !== null && (!pull || findPost([pull], job.id, place.viewer) !== undefined);
  const updates = pull?.state === "OPEN" && !openedHere && !hasUnpushed(job);
  const unseen = (issue?.comments ?? []).filter(
    (comment) =>
      !job.seenComments?.includes(comment.id) &&
      !isOwnPost(comment, place.viewer) &&
      !comment.author?.endsWith("[bot]"),
  );
  let link = job.pull?.url ?? null;

  if (updates)
    await poster.ensureCurrent(
      pull,
      outcome,
      safeInline(job.report?.title ?? job.report?.summary ?? "Unfinished work", 150),
    );
  if (updates && !parks) {
    await poster.ensureComment(
      pull.number,
      key,
      paragraphs(`🔁 Updated from #${job.issue}.`, renderSummary(job), renderVerdict(verificationOf(job), NO_VERIFY)),
    );
  }
  // Comment first. After a crash in between, the labels follow from the comment's key;
  // the other order would park the issue with nothing to answer.
  if (parks && issue?.isOpen) {
    link = (
      await poster.ensureComment(
        job.issue,
        // What was written during the attempt counts as a reply.
        { ...key, parks, ...(unseen.length > 0 && { open: unseen.map(({ id }) => id) }) },
        renderParking(job, outcome, { ...place.repo, labels: place.labels }),
      )
    ).url;
  }
  // `ready` applied anew since the job began is the owner's call for another one.
  if (issue && issue.events[lastLabelled(issue, place.labels.ready)]?.id === job.approval) {
    await ensureLabels(github, place.repo.name, issue, labelChange(issue.isOpen ? parks : null, place.labels));
  }
  const missed =
    parks || unseen.length === 0 ? [] : [`${count(unseen.length, "comment")} made on the issue during the attempt`];
  return {
    ...job,
    leftOut: [...job.leftOut, ...missed],
    accounted: openedHere || updates,
    stage: { kind: "ended", outcome, link },
  };
}
