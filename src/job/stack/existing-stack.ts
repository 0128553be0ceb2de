// What a job's branch already builds on when the job begins, and whether the owner has dropped any of that.

import { type Branch, stackOf, withStack } from "../../model/branch.ts";
import { type LossKind, lostRound } from "../../model/feedback.ts";
import { type Job, withRound } from "../../model/job.ts";
import type { WorkOutcome } from "../../model/outcome.ts";
import type { RepoSnapshot } from "../../model/snapshot.ts";
import { type Stack, type StackMember, stateOfLower } from "../../model/stack.ts";
import { parseKey } from "../../posts/post.ts";
import { parseStack } from "../../posts/stack-note.ts";
import { hasLostCommits, lacksChange } from "../../workspace/foundation.ts";
import { hasCommit, isAncestor } from "../../workspace/history.ts";
import type { Mirror } from "../../workspace/mirror.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";

interface Loss {
  kind: LossKind;
  number: number;
}

/** An open pull request's body remembers its stack. Before there is one, the last job does, or else its comment on the issue. */
export function findKnownStack(number: number, repo: RepoSnapshot, lastJob: Job | undefined): Stack | null {
  const pull = repo.pulls.find(({ issue }) => issue === number);
  if (pull) return parseStack(pull.body);
  if (lastJob) return stackOf(lastJob.branch);
  const comments = repo.issues.find((issue) => issue.number === number)?.comments ?? [];
  return comments.map((comment) => parseKey(comment, repo.viewer)?.stack).findLast(Boolean) ?? null;
}

/** Sets the branch's stack to the lower pull requests whose work it really has. The owner may have rebased it. */
export async function withExistingStack(branch: Branch, stack: Stack | null, repo: RepoRuntime): Promise<Branch> {
  if (!stack || !branch.builtOn) return branch;
  const { mirror, identity } = repo;
  const isInHistory = async (commit: string): Promise<boolean> =>
    (await hasCommit(mirror, commit)) && isAncestor(mirror, commit, branch.head);
  // After a rebase the branch has copies of the lower commits, and merging it would still merge their change.
  const isCopied = async (head: string): Promise<boolean> =>
    (await hasCommit(mirror, head)) &&
    !(await lacksChange(mirror, branch.head, { head, start: branch.target.sha }, identity));
  const isKept = await Promise.all(stack.below.map(async ({ head }) => (await isInHistory(head)) || isCopied(head)));
  const below = stack.below.filter((_, index) => isKept[index]);
  const top = below.at(-1);
  return top ? withStack(branch, { below, from: (await isInHistory(stack.from)) ? stack.from : top.head }) : branch;
}

/** The lowest pull request whose commits the branch holds although the owner has closed it, or force-pushed them away. */
export async function findLoss(branch: Branch, lowers: readonly StackMember[], mirror: Mirror): Promise<Loss | null> {
  const stack = stackOf(branch);
  if (!stack) return null;
  for (const held of stack.below) {
    const { number } = held;
    const now = lowers.find((it) => it.number === number);
    if (!now) throw new Error(`#${number}, on which this branch builds, could not be read.`);
    if (stateOfLower(held, stack, lowers) === "closed") return { kind: "closed", number };
    const hasMoved = now.head !== held.head && (await hasCommit(mirror, held.head));
    if (hasMoved && (await hasLostCommits(mirror, held.head, now.head, branch.target.sha)))
      return { kind: "rewritten", number };
  }
  return null;
}

/** The job as it parks its pull request, with no session. */
export function stoppedByLoss(job: Job, { kind, number }: Loss): Job {
  const { startTip, head } = job.branch;
  const outcome: WorkOutcome = { kind: "stopped", cause: `lower-${kind}`, detail: "", lower: number };
  const parked = withRound(job, lostRound(kind, startTip ?? head, number));
  return { ...parked, stage: { kind: "push", outcome, push: false } };
}
