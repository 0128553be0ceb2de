import * as z from "zod";
import { MUTATIONS } from "./allow-list.ts";
import { type GitHub, parseReply, repoParameters } from "./client.ts";
import { hasStatus } from "./errors.ts";

export interface PullAddress {
  number: number;
  url: string;
}

interface NewPull {
  title: string;
  body: string;
  head: string;
  base: string;
  draft: boolean;
}

const address: z.ZodType<PullAddress> = z
  .object({ number: z.number(), html_url: z.string() })
  .transform((it) => ({ number: it.number, url: it.html_url }));

/**
 * Opens the pull request, or adopts the one that `find` sees on the branch. Null if the base has it all already.
 * In a repo without drafts it is opened as an ordinary one, with the wording in `withoutDraft`.
 */
export async function ensurePull(
  github: GitHub,
  repo: string,
  { withoutDraft, ...pull }: NewPull & { withoutDraft?: Pick<NewPull, "title" | "body"> },
  find: () => Promise<PullAddress | undefined>,
): Promise<PullAddress | null> {
  const create = async (): Promise<PullAddress> =>
    parseReply(address, (await github.rest.pulls.create({ ...repoParameters(repo), ...pull })).data);
  try {
    return await github.createOnce(create, find);
  } catch (error) {
    if (!hasStatus(error, 422)) throw error;
    if (error.message.includes("No commits between")) return null;
    if (pull.draft && error.message.includes("Draft pull requests are not supported")) {
      return ensurePull(github, repo, { ...pull, ...withoutDraft, draft: false }, find);
    }
    const existing = error.message.includes("already exists") ? await find() : undefined;
    if (existing) return existing;
    throw error;
  }
}

export async function updatePull(
  github: GitHub,
  repo: string,
  number: number,
  change: { body: string; title?: string },
): Promise<void> {
  await github.rest.pulls.update({ ...repoParameters(repo), pull_number: number, ...change });
}

export async function markReadyForReview(github: GitHub, id: string): Promise<void> {
  await github.graphql(MUTATIONS.markReady, { id }, z.unknown());
}

export async function requestReview(github: GitHub, repo: string, number: number, login: string): Promise<void> {
  await github.rest.pulls.requestReviewers({ ...repoParameters(repo), pull_number: number, reviewers: [login] });
}

/** Closes it without merging, and leaves its branch. Safe to repeat. */
export async function closePull(github: GitHub, repo: string, number: number): Promise<void> {
  await github.rest.pulls.update({ ...repoParameters(repo), pull_number: number, state: "closed" });
}
