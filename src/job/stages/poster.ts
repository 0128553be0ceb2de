import { createComment, createReply, type Posted } from "../../github/comments.ts";
import { bestEffort } from "../../github/errors.ts";
import { ensureLabels } from "../../github/labels.ts";
import { readWasRetitled } from "../../github/pull-history.ts";
import { markReadyForReview, requestReview, updatePull } from "../../github/pull-writes.ts";
import type { Pull } from "../../github/pulls.ts";
import { readSubject, type Subject } from "../../github/subject.ts";
import { hasUnpushed, stackOf, verificationOf } from "../../model/branch.ts";
import { labelsOf } from "../../model/claims.ts";
import type { Job } from "../../model/job.ts";
import type { Outcome } from "../../model/outcome.ts";
import { writtenOn } from "../../model/trust.ts";
import { approverOf } from "../../posts/approver.ts";
import { parseFacts } from "../../posts/facts.ts";
import { findPost, type PostKey, renderPost } from "../../posts/post.ts";
import { renderCaveats, renderKeptTitle } from "../../posts/render-caveats.ts";
import { canBeNotified, renderMention } from "../../posts/render-comments.ts";
import { fingerprintOf, renderTitle, replacesDescription } from "../../posts/render-description.ts";
import { hasNewFacts, renderUpdatedBody } from "../../posts/render-pull-body.ts";
import {
  parseStack,
  withoutStackNote,
  withoutTitleWarning,
  withStackNote,
  withTitleWarning,
} from "../../posts/stack-note.ts";
import { withholdSecrets } from "../../system/secrets.ts";
import { paragraphs } from "../../text/escape.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";

/** The job's issue and the pull requests of its branch, as they are right now. */
export function readSubjectOf({ spec, branch }: Job, { github, name }: RepoRuntime): Promise<Subject> {
  return readSubject(github, name, spec.issue, branch.name, branch.target.name);
}

/** One job's posts. Each is made once, however often it is asked for, and none carries a secret. */
export class Poster {
  readonly #job: Job;
  readonly #subject: Subject;
  readonly #repo: RepoRuntime;

  constructor(job: Job, subject: Subject, repo: RepoRuntime) {
    this.#job = job;
    this.#subject = subject;
    this.#repo = repo;
  }

  ensureComment(number: number, key: PostKey, markdown: string): Promise<Posted> {
    const { github, name, viewer } = this.#repo;
    const mention = key.parks && renderMention([approverOf(this.#subject.issue, this.#repo)], viewer);
    return this.#ensure(key, paragraphs(markdown, mention), (body) => createComment(github, name, number, body));
  }

  ensureReply(number: number, first: string, key: PostKey, markdown: string): Promise<Posted> {
    const { github, name } = this.#repo;
    return this.#ensure(key, markdown, (body) => createReply(github, name, number, first, body));
  }

  /** Whether a post with this key was there before this run of the stage. */
  has(key: string): boolean {
    return this.#find(this.#subject, key) !== undefined;
  }

  /** Whether this job's push mends a pull request that ralph had to open as a draft. */
  mendsDraft(pull: Pull): boolean {
    return parseFacts(pull.body)?.drafted === true && verificationOf(this.#job.branch)?.kind === "passed";
  }

  /** Brings an open pull request's title, body and draft state up to date. Returns what the owner must know was not done. */
  async ensureCurrent(pull: Pull, outcome: Outcome, revision: string): Promise<string[]> {
    const { github, name, secrets, config } = this.#repo;
    const job = this.#job;
    const caveats = renderCaveats(job, outcome);
    const hasFollowed = job.branch.stackNews !== undefined && !hasUnpushed(job.branch);
    if (!hasNewFacts(job) && !replacesDescription(job, outcome) && !hasFollowed) return caveats;
    // Before the body, which is what remembers that the draft was ralph's doing and not the owner's.
    if (pull.isDraft && this.#endsDraft(pull)) await markReadyForReview(github, pull.id);
    const plain = { ...pull, title: withoutTitleWarning(pull.title), body: withoutStackNote(pull.body) };
    const wanted = replacesDescription(job, outcome) ? withholdSecrets(renderTitle(job), secrets) : plain.title;
    const own = wanted !== plain.title && (await this.#hasOwnTitle(plain)) ? wanted : null;
    const options = { title: own, listed: config.sandbox.hosts };
    const stack = stackOf(job.branch);
    const body = withStackNote(
      renderUpdatedBody(plain.body, job, outcome, revision, options),
      stack,
      job,
      pull.isDraft,
    );
    const title = withTitleWarning(own ?? plain.title, plain.title === pull.title ? null : stack);
    if (body !== pull.body || title !== pull.title)
      await updatePull(github, name, pull.number, {
        body: secrets.redact(body),
        ...(title !== pull.title && { title }),
      });
    return wanted === (own ?? plain.title) ? caveats : [...caveats, renderKeptTitle(wanted)];
  }

  /** ralph makes a draft of what fails `verify`, and of what is stacked. It ends that once neither is true. */
  #endsDraft(pull: Pull): boolean {
    if (this.#job.branch.below) return false;
    return parseFacts(pull.body)?.drafted ? this.mendsDraft(pull) : parseStack(pull.body) !== null;
  }

  /** Best effort, since nothing depends on them. `pull` is undefined for one that has just been opened. */
  async ensureAgentLabels(pull: Pull | undefined): Promise<void> {
    const { github, name, config } = this.#repo;
    const number = this.#job.branch.pull?.number;
    const add = labelsOf(this.#job, config.review.labels);
    if (number)
      await bestEffort(ensureLabels(github, name, { number, labels: pull?.labels ?? [] }, { add, remove: [] }));
  }

  /** When ralph posts from a second account, this is what notifies the approver: an edit of the digest does not. */
  async ensureReviewRequested(): Promise<void> {
    const { github, name, viewer } = this.#repo;
    const [number, approver] = [this.#job.branch.pull?.number, approverOf(this.#subject.issue, this.#repo)];
    if (number && canBeNotified(approver, viewer)) await bestEffort(requestReview(github, name, number, approver));
  }

  async #hasOwnTitle({ id, title, body }: Pull): Promise<boolean> {
    const written = parseFacts(body)?.title;
    return written ? written === fingerprintOf(title) : !(await readWasRetitled(this.#repo.github, id));
  }

  async #ensure(key: PostKey, markdown: string, create: (body: string) => Promise<Posted>): Promise<Posted> {
    const { github, secrets } = this.#repo;
    const [question, recommendation] = [key.question, key.recommendation].map(
      (text) => text && withholdSecrets(text, secrets),
    );
    const body = renderPost({ ...key, question, recommendation }, withholdSecrets(markdown, secrets));
    const findAfresh = async (): Promise<Posted | undefined> =>
      this.#find(await readSubjectOf(this.#job, this.#repo), key.key);
    return this.#find(this.#subject, key.key) ?? github.createOnce(() => create(body), findAfresh);
  }

  #find({ issue, pulls }: Subject, key: string): Posted | undefined {
    return findPost([...(issue?.comments ?? []), ...pulls.flatMap(writtenOn)], key, this.#repo.viewer);
  }
}
