// The poll lists only open pull requests. A stack also has to know those of its members that were merged or closed.

import * as z from "zod";
import type { GitHub } from "../github/client.ts";
import { bestEffort } from "../github/errors.ts";
import type { Pull } from "../github/pulls.ts";
import { readMergedPulls, readPullsByNumber, type StackPull } from "../github/stack-pulls.ts";
import { issueOfOwnPull } from "../model/branch-names.ts";
import type { RepoRef } from "../model/snapshot.ts";
import { numbersOf, type StackMember, stackMemberSchema } from "../model/stack.ts";
import { parseKey } from "../posts/post.ts";
import { parseStack } from "../posts/stack-note.ts";
import { type Store, StoredRecord } from "../store/records.ts";

/** Caches a repo's merged and closed stack members. `question` is its open pull requests and base tips, which change on every merge or close. */
const answers = new StoredRecord(
  "ended-pulls",
  "cache",
  z.object({ question: z.string(), ended: z.array(stackMemberSchema) }),
);

/**
 * Loads the merged or closed pull requests that stacks need: those below an open one, and each recently merged upper one
 * with its lowers. It costs requests only where there are stacks, and only after a change.
 */
export async function loadEndedPulls(
  github: GitHub,
  store: Store,
  repo: RepoRef,
  open: readonly Pull[],
): Promise<StackMember[]> {
  const record = answers.of(repo.id);
  const known = record.read(store);
  const below = open.flatMap(({ body }) => numbersOf(parseStack(body)?.below));
  // Once a repo has had a stack, its record stays, so that the merge of its last member is seen too.
  if (!known && below.length === 0 && (repo.config.stack === 0 || open.length === 0)) return [];
  const question = JSON.stringify([open.map(({ number, baseTip }) => [number, baseTip?.sha]), below]);
  if (known?.question === question) return known.ended;
  const members = await bestEffort(readUnlistedMembers(github, repo, below, numbersOf(open)));
  const ended = (members ?? known?.ended ?? []).filter(({ state }) => state !== "OPEN");
  // Cache only a complete answer. An open member here means that the poll's listing lags, and null that the read failed.
  if (ended.length === members?.length) record.write(store, { question, ended });
  return ended.filter(({ number }) => !open.some((pull) => pull.number === number));
}

/** Clears the cache. Call after commenting on an ended pull request, since the cache holds its comment keys. */
export function forgetEndedPulls(store: Store, repoId: string): void {
  answers.of(repoId).write(store, { question: "", ended: [] });
}

async function readUnlistedMembers(
  github: GitHub,
  repo: RepoRef,
  below: readonly number[],
  listed: readonly number[],
): Promise<StackMember[]> {
  const uppers = ownMembers(await readMergedPulls(github, repo.name), repo).filter(({ stack }) => stack);
  const wanted = [...below, ...uppers.flatMap(({ number, stack }) => [number, ...numbersOf(stack?.below)])];
  const unlisted = wanted.filter((number) => !listed.includes(number));
  return readStackMembers(github, repo, unlisted);
}

/** Those of these pull requests that are ralph's own, as they are right now. */
export async function readStackMembers(
  github: GitHub,
  repo: RepoRef,
  numbers: readonly number[],
): Promise<StackMember[]> {
  return ownMembers(await readPullsByNumber(github, repo.name, numbers), repo);
}

function ownMembers(pulls: readonly StackPull[], { viewer }: RepoRef): StackMember[] {
  return pulls
    .filter((pull) => issueOfOwnPull(pull, viewer) !== null)
    .map(({ body, comments, author, isCrossRepository, ...rest }) => ({
      ...rest,
      stack: parseStack(body),
      keys: comments.flatMap((comment) => parseKey(comment, viewer)?.key ?? []),
    }));
}
