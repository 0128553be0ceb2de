import type { FollowUp } from "../agent/api/report.ts";
import { type Job, repoUrlOf } from "../model/job.ts";
import { literalTitle, paragraphs, plainTitle, safeMarkdown } from "../text/escape.ts";

/** GitHub refuses an address of about 8,000 characters, and less once a sign-in has wrapped it in another. */
const LONGEST_URL = 2000;

/** A link that opens a new issue, filled in. Nothing is filed until the owner submits it. */
export function renderFollowUp({ title, body }: FollowUp, job: Job): string {
  const urlWith = (room: number): string => {
    const text = paragraphs(room > 0 && safeMarkdown(body, room), `Noticed during the work on #${job.spec.issue}.`);
    const query = new URLSearchParams({ title: plainTitle(title), body: text, labels: job.spec.backlogLabel });
    return `${repoUrlOf(job)}/issues/new?${query}`;
  };
  const url = [1500, 750, 350, 150].map(urlWith).find(({ length }) => length <= LONGEST_URL) ?? urlWith(0);
  return `[${literalTitle(title, 150)}](${url})`;
}
