import { ensureLabels } from "../../github/labels.ts";
import type { Subject } from "../../github/subject.ts";
import { hasUnpushed } from "../../model/branch.ts";
import { listPartsLeft } from "../../model/claims.ts";
import type { Feedback, FeedbackItem } from "../../model/feedback.ts";
import { ended, isFailedProbe, type Job, reportOf } from "../../model/job.ts";
import { hasLabel, isTimelineLate, labelChange } from "../../model/labels.ts";
import type { Outcome } from "../../model/outcome.ts";
import { isBot, lastLabelled } from "../../model/trust.ts";
import { parkingOf, pullOf } from "../../plan/plan-publication.ts";
import { findPost, isOwnPost } from "../../posts/post.ts";
import { parkingKeyOf, renderParking, renderUpdate } from "../../posts/render-comments.ts";
import { hasNewFacts } from "../../posts/render-pull-body.ts";
import type { Answered } from "../../posts/render-revision.ts";
import { answerTo, hasNothingNew, renderConclusion, renderRevisionLine } from "../../posts/render-revision.ts";
import { safeInline } from "../../text/escape.ts";
import { count } from "../../text/plain-text.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";
import { ensureRestParked } from "./park-rest.ts";
import { answersOf, ensureAnswers } from "./post-answers.ts";
import { Poster } from "./poster.ts";
import { ensureRerun } from "./rerun.ts";

/** Tells the owner on GitHub how a job ended. Each post is found by its key if the stage is repeated. */
export async function announce(first: Job, claimed: Outcome, subject: Subject, repo: RepoRuntime): Promise<Job> {
  if (isFailedProbe(first, claimed)) return ended(first, claimed);
  const { job, outcome } = await ensureRerun(first, claimed, pullOf(first, subject, repo.viewer), repo);
  const { feedback } = job.spec;
  return feedback
    ? announceRevision(job, feedback, outcome, subject, repo)
    : announceIssue(job, outcome, subject, repo);
}

/** Says on the issue how its job ended, and sets its labels. */
async function announceIssue(job: Job, outcome: Outcome, subject: Subject, repo: RepoRuntime): Promise<Job> {
  const { spec, branch } = job;
  const { issue } = subject;
  const { viewer, labels } = repo;
  const poster = new Poster(job, subject, repo);
  const parks = parkingOf(job, outcome);
  const key = { key: job.id, trigger: spec.trigger };
  const pull = pullOf(job, subject, viewer);
  const openedHere = branch.pull !== null && (!pull || findPost([pull], job.id, viewer) !== undefined);
  const updates = pull?.state === "OPEN" && !openedHere && !hasUnpushed(branch);
  const unseen = (issue?.comments ?? []).filter(
    (comment) => !spec.seenComments?.includes(comment.id) && !isOwnPost(comment, viewer) && !isBot(comment.author),
  );
  let link = branch.pull?.url ?? null;
  if (updates) {
    const report = reportOf(job);
    const revision = safeInline(report?.title ?? report?.summary ?? "Unfinished work", 150);
    const caveats = await poster.ensureCurrent(pull, outcome, revision);
    if (!parks) await poster.ensureComment(pull.number, key, renderUpdate(job, caveats));
  }
  if (openedHere || updates) await poster.ensureAgentLabels(pull);
  if (openedHere) await poster.ensureReviewRequested();
  // Comment first. After a crash in between, the labels follow from the comment's key;
  // the other order would park the issue with nothing to answer.
  if (parks && issue?.isOpen) {
    // What was written during the attempt counts as a reply.
    const open = unseen.length > 0 ? unseen.map(({ id }) => id) : undefined;
    const data = { ...key, ...parkingKeyOf(parks, job, outcome), open };
    link = (await poster.ensureComment(spec.issue, data, renderParking(job, outcome, repo))).url;
  }
  // `ready` applied anew since the job began is the owner's call for another one.
  if (
    issue &&
    !isTimelineLate(issue, labels.ready) &&
    issue.events[lastLabelled(issue, labels.ready)]?.id === spec.approval
  )
    await ensureLabels(repo.github, repo.name, issue, labelChange(issue.isOpen ? parks : null, labels));
  const missed =
    parks || unseen.length === 0 ? [] : [`${count(unseen.length, "comment")} made on the issue during the attempt`];
  const briefing = { ...job.briefing, leftOut: [...job.briefing.leftOut, ...missed] };
  return ended({ ...job, briefing }, outcome, link, openedHere || (updates && hasNewFacts(job)));
}

/** Answers each item where it was written, brings the body up to date, and sets the pull request's labels. */
async function announceRevision(
  job: Job,
  feedback: Feedback,
  outcome: Outcome,
  subject: Subject,
  repo: RepoRuntime,
): Promise<Job> {
  const { github, name, viewer, labels } = repo;
  const { needs_attention: attention, needs_decision: decision } = labels;
  const poster = new Poster(job, subject, repo);
  const pull = pullOf(job, subject, viewer);
  if (!pull) return ended(job, outcome);
  const parks = parkingOf(job, outcome);
  const keep = parks ? labels[parks] : feedback.stillOpen.length > 0 && hasLabel(pull, attention) && attention;
  await ensureLabels(github, name, pull, { add: [], remove: [attention, decision].filter((label) => label !== keep) });
  if (subject.issue && hasNewFacts(job) && poster.mendsDraft(pull) && listPartsLeft(job).length === 0)
    await ensureLabels(github, name, subject.issue, { add: [], remove: [attention] });
  if (hasNewFacts(job)) await ensureRestParked(job, subject, poster, repo);
  if (outcome.kind === "finished") await poster.ensureAgentLabels(pull);
  const caveats = await poster.ensureCurrent(pull, outcome, renderRevisionLine(job, feedback));
  const unanswered: FeedbackItem[] = [];
  const answers: Answered[] = [];
  for (const item of feedback.items.filter((it) => !hasNothingNew(it, job, pull, viewer))) {
    const answer = answerTo(item, job, outcome);
    if (answer === null) unanswered.push(item);
    else answers.push({ item, answer });
  }
  const answered = await ensureAnswers(job, feedback, pull, { answers, caveats }, poster);
  let link = pull.url;
  // A chain would get a comment on every member for each merge below.
  const isRoutine = job.branch.below && feedback.conflict?.follows && job.sessions.length + caveats.length === 0;
  if (parks || (feedback.conflict && !isRoutine) || feedback.failures.length > 0 || answered.length > 0) {
    // After a question, the next attempt needs all that led to it.
    const left = (outcome.kind === "asked" ? feedback.items : unanswered).flatMap(({ comments }) => comments);
    const key = {
      key: job.id,
      settles: feedback.settles,
      open: [...feedback.stillOpen, ...left],
      answers: answersOf(answered),
    };
    const text = renderConclusion(job, feedback, {
      outcome,
      caveats,
      answered,
      unanswered: unanswered.length,
      parksIn: parks && repo,
    });
    link = (await poster.ensureComment(pull.number, { ...key, ...parkingKeyOf(parks, job, outcome) }, text)).url;
  }
  if (keep) await ensureLabels(github, name, pull, { add: [keep], remove: [] });
  return ended(job, outcome, link, hasNewFacts(job));
}
