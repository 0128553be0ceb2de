import { ensureLabels } from "../../github/labels.ts";
import type { Subject } from "../../github/subject.ts";
import { hasUnpushed } from "../../model/branch.ts";
import type { Job } from "../../model/job.ts";
import { ended, reportOf } from "../../model/job.ts";
import { labelChange } from "../../model/labels.ts";
import type { Outcome } from "../../model/outcome.ts";
import { lastLabelled } from "../../model/trust.ts";
import { findPost, isOwnPost } from "../../posts/post.ts";
import { renderParking, renderParkingData, renderUpdate } from "../../posts/render-comments.ts";
import { safeInline } from "../../text/escape.ts";
import { count } from "../../text/plain-text.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";
import { parkingOf, pullOf } from "./plan-publication.ts";
import { Poster } from "./poster.ts";

/** Says on the issue how its job ended, and sets its labels. */
export async function announceIssue(job: Job, outcome: Outcome, subject: Subject, repo: RepoRuntime): Promise<Job> {
  const [{ spec, branch }, { issue }, { viewer, labels }] = [job, subject, repo];
  const poster = new Poster(job, subject, repo);
  const parks = parkingOf(job, outcome);
  const key = { key: job.id, trigger: spec.trigger };
  const pull = pullOf(job, subject, viewer);
  const openedHere = branch.pull !== null && (!pull || findPost([pull], job.id, viewer) !== undefined);
  const updates = pull?.state === "OPEN" && !openedHere && !hasUnpushed(branch);
  const unseen = (issue?.comments ?? []).filter(
    (comment) =>
      !spec.seenComments?.includes(comment.id) && !isOwnPost(comment, viewer) && !comment.author?.endsWith("[bot]"),
  );
  let link = branch.pull?.url ?? null;
  if (updates) {
    const report = reportOf(job);
    await poster.ensureCurrent(pull, outcome, safeInline(report?.title ?? report?.summary ?? "Unfinished work", 150));
    if (!parks) await poster.ensureComment(pull.number, key, renderUpdate(job));
  }
  // Comment first. After a crash in between, the labels follow from the comment's key;
  // the other order would park the issue with nothing to answer.
  if (parks && issue?.isOpen) {
    // What was written during the attempt counts as a reply.
    const open = unseen.length > 0 ? unseen.map(({ id }) => id) : undefined;
    const data = { ...key, ...renderParkingData(parks, outcome), open };
    link = (await poster.ensureComment(spec.issue, data, renderParking(job, outcome, repo))).url;
  }
  // `ready` applied anew since the job began is the owner's call for another one.
  if (issue && issue.events[lastLabelled(issue, labels.ready)]?.id === spec.approval)
    await ensureLabels(repo.github, repo.name, issue, labelChange(issue.isOpen ? parks : null, labels));
  const missed =
    parks || unseen.length === 0 ? [] : [`${count(unseen.length, "comment")} made on the issue during the attempt`];
  const briefing = { ...job.briefing, leftOut: [...job.briefing.leftOut, ...missed] };
  return ended({ ...job, briefing }, outcome, link, openedHere || updates);
}
