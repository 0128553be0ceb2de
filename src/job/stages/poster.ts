import { createComment, createReply, type Posted } from "../../github/comments.ts";
import { markReadyForReview, updatePullBody } from "../../github/pull-writes.ts";
import type { Pull } from "../../github/pulls.ts";
import type { Subject } from "../../github/subject.ts";
import { type Job, type Outcome, verificationOf } from "../../model/job.ts";
import { writtenOn } from "../../model/trust.ts";
import { approverOf, renderMention } from "../../posts/mention.ts";
import { findPost, type PostKey, renderPost } from "../../posts/post.ts";
import { parseFacts, renderUpdatedBody } from "../../posts/render-pull-body.ts";
import { withholdSecrets } from "../../system/secret-text.ts";
import type { Secrets } from "../../system/secrets.ts";
import { paragraphs } from "../../text/escape.ts";
import { type Destination, readSubjectOf } from "./push.ts";

/** One job's posts. Each is made once, however often it is asked for, and none carries a secret. */
export class Poster {
  readonly #job: Job;
  readonly #subject: Subject;
  readonly #to: Destination;
  readonly #secrets: Secrets;

  constructor(job: Job, subject: Subject, to: Destination, secrets: Secrets) {
    this.#job = job;
    this.#subject = subject;
    this.#to = to;
    this.#secrets = secrets;
  }

  ensureComment(number: number, key: PostKey, markdown: string): Promise<Posted> {
    const { github, place } = this.#to;
    const mention = key.parks && renderMention([approverOf(this.#subject.issue, place)], place.viewer);
    return this.#ensure(key, paragraphs(markdown, mention), (body) =>
      createComment(github, place.repo.name, number, body),
    );
  }

  ensureReply(number: number, first: string, key: PostKey, markdown: string): Promise<Posted> {
    const { github, place } = this.#to;
    return this.#ensure(key, markdown, (body) => createReply(github, place.repo.name, number, first, body));
  }

  /** Whether a post with this key was there before this run of the step. */
  has(key: string): boolean {
    return this.#find(this.#subject, key) !== undefined;
  }

  /** Whether this job's push mends a pull request that ralph had to open as a draft. */
  mendsDraft(pull: Pull): boolean {
    return parseFacts(pull.body)?.drafted === true && verificationOf(this.#job)?.kind === "passed";
  }

  /** After a push to an open pull request. */
  async ensureCurrent(pull: Pull, outcome: Outcome, revision: string): Promise<void> {
    const { github, place } = this.#to;
    // Before the body, which is what remembers that the draft was ralph's doing and not the owner's.
    if (pull.isDraft && this.mendsDraft(pull)) await markReadyForReview(github, pull.id);
    const body = renderUpdatedBody(pull.body, this.#job, outcome, revision);
    if (body !== pull.body) await updatePullBody(github, place.repo.name, pull.number, this.#secrets.redact(body));
  }

  async #ensure(key: PostKey, markdown: string, create: (body: string) => Promise<Posted>): Promise<Posted> {
    const body = renderPost(key, withholdSecrets(markdown, this.#secrets));
    const findAfresh = async (): Promise<Posted | undefined> =>
      this.#find(await readSubjectOf(this.#job, this.#to), key.key);
    return this.#find(this.#subject, key.key) ?? this.#to.github.createOnce(() => create(body), findAfresh);
  }

  #find({ issue, pulls }: Subject, key: string): Posted | undefined {
    return findPost([...(issue?.comments ?? []), ...pulls.flatMap(writtenOn)], key, this.#to.place.viewer);
  }
}
