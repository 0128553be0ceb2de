import { requireRole } from "./access.ts";
import { writeRef } from "./bare-repo.ts";
import { type CommitFacts, commitsBetween, diffFiles, type FileDiff, mergedTree, shareHistory } from "./history.ts";
import { closeIssue, createIssue, record, reopenIssue } from "./issues.ts";
import type { Issue, Pull, PullDetails, Repo, User } from "./model.ts";
import { invalid, notFound, Refusal } from "./refusal.ts";
import { branchTip, pullsOf, sameName, type World } from "./world.ts";

type NewPull = { title: string; body: string; head: string; base: string; draft: boolean };

export function createPull(world: World, repo: Repo, author: User, { title, body, head, base, draft }: NewPull): Pull {
  if (!repo.hasPullRequests) notFound();
  if (author.login === "github-actions[bot]" && !repo.actionsMayOpenPulls) {
    throw new Refusal(403, "GitHub Actions is not permitted to create or approve pull requests.");
  }
  const [headRef = "", owner = repo.owner.login] = head.split(":").reverse();
  const headRepo = [repo, ...world.repos.filter((each) => each.parent === repo)].find((each) =>
    sameName(each.owner.login, owner),
  );
  const headSha = headRepo && branchTip(headRepo, headRef);
  const baseSha = branchTip(repo, base);
  if (!baseSha) invalid("PullRequest", { field: "base", code: "invalid" });
  if (!headRepo || !headSha) invalid("PullRequest", { field: "head", code: "invalid" });
  const pull: PullDetails = {
    ...{ headRepo, headRef, headSha, baseRef: base, baseSha, draft },
    ...{
      lateMoves: [],
      requestedReviewers: [],
      merge: null,
      autoMerge: null,
      queueEntry: null,
      mergeCheck: null,
      reviews: [],
      reviewComments: [],
    },
  };
  refuseSecondPull(repo, pull);
  if (commitsBetween(repo, baseSha, headSha).length === 0)
    invalid("PullRequest", { message: `No commits between ${base} and ${headRef}` });
  if (!shareHistory(repo, baseSha, headSha)) {
    invalid("PullRequest", { message: `The ${headRef} branch has no history in common with ${base}` });
  }
  if (draft) requireDrafts(repo);
  const issue = createIssue(world, repo, author, { title, body, pull }) as Pull;
  followHead(issue, headSha);
  return issue;
}

export function requireDrafts(repo: Repo): void {
  if (!repo.draftsSupported) {
    invalid("PullRequest", { message: "Draft pull requests are not supported in this repository." });
  }
}

function refuseSecondPull(repo: Repo, { headRepo, headRef, baseRef }: PullDetails): void {
  const same = ({ state, pull }: Pull) =>
    state === "open" && pull.headRepo === headRepo && pull.headRef === headRef && pull.baseRef === baseRef;
  if (pullsOf(repo).some(same)) {
    invalid("PullRequest", { message: `A pull request already exists for ${headRepo.owner.login}:${headRef}.` });
  }
}

export function followHead(issue: Pull, sha: string): void {
  issue.pull.headSha = sha;
  issue.pull.baseSha = baseTip(issue);
  writeRef(issue.repo.dir, `refs/pull/${issue.number}/head`, sha);
  // A `pull_request` workflow runs on the merge with the base, so a conflict leaves it nothing to run on.
  const { workflows } = issue.repo;
  if (workflows.length === 0 || !mergedTree(issue.repo, issue.pull.baseSha, sha)) return;
  for (const each of workflows) each.trigger({ sha, branch: issue.pull.headRef, event: "pull_request" });
}

/** Shows the pushes that the pull request has been hiding, up to `last` if that is given. */
export function catchUp({ pull }: Pull, last = pull.lateMoves.at(-1)): void {
  for (const move of pull.lateMoves.splice(0, last ? pull.lateMoves.indexOf(last) + 1 : 0)) move();
}

export function retarget(issue: Pull, actor: User, base: string): void {
  if (actor !== issue.author) requireRole(issue.repo, actor, "write");
  issue.pull.baseSha = branchTip(issue.repo, base) ?? invalid("PullRequest", { field: "base", code: "invalid" });
  issue.pull.baseRef = base;
}

/** Opens or closes an issue or a pull request. */
export function setState(world: World, issue: Issue, actor: User, state: string): void {
  if (state === issue.state) return;
  if (state === "closed") {
    closeIssue(world, issue, actor);
    return;
  }
  const { pull } = issue;
  const tip = pull && branchTip(pull.headRepo, pull.headRef);
  if (pull) {
    if (pull.merge || !tip) invalid("PullRequest", { field: "state", message: "state cannot be changed." });
    if (!shareHistory(issue.repo, tip, branchTip(issue.repo, pull.baseRef) ?? tip)) {
      const message = `state cannot be changed. The ${pull.headRef} branch has no history in common with ${pull.baseRef}.`;
      invalid("PullRequest", { field: "state", message });
    }
    refuseSecondPull(issue.repo, pull);
  }
  reopenIssue(world, issue, actor);
  if (pull) pull.lateMoves = [];
  if (tip) followHead(issue as Pull, tip);
}

export function baseTip({ state, repo, pull }: Pull): string {
  return (state === "open" && branchTip(repo, pull.baseRef)) || pull.baseSha;
}

/** Null while unknown: the first read after either tip moved only starts GitHub's background job. */
export function readMergeable(world: World, issue: Pull): boolean | null {
  const { pull } = issue;
  if (issue.state === "closed") return null;
  const tips = `${baseTip(issue)} ${pull.headSha}`;
  if (pull.mergeCheck?.tips !== tips) pull.mergeCheck = { tips, askedIn: world.requestNumber };
  if (pull.mergeCheck.askedIn === world.requestNumber) return null;
  return mergedTree(issue.repo, baseTip(issue), pull.headSha) !== null;
}

export function pullFiles(issue: Pull, sha = issue.pull.headSha): FileDiff[] {
  return diffFiles(issue.repo, baseTip(issue), sha);
}

export function countLines(issue: Pull, which: "additions" | "deletions"): number {
  return pullFiles(issue).reduce((sum, file) => sum + file[which], 0);
}

/** Oldest first. */
export function pullCommits(issue: Pull): CommitFacts[] {
  return commitsBetween(issue.repo, baseTip(issue), issue.pull.headSha);
}

export function disarmAutoMerge(world: World, issue: Pull, actor: User): void {
  if (issue.pull.autoMerge) record(world, issue, actor, { type: "AutoMergeDisabledEvent" });
  issue.pull.autoMerge = null;
}

/** GitHub records this also when the queue merges the pull request. */
export function leaveMergeQueue(world: World, issue: Pull, actor: User): void {
  if (issue.pull.queueEntry) record(world, issue, actor, { type: "RemovedFromMergeQueueEvent" });
  issue.pull.queueEntry = null;
}

export function requireOpen(issue: Pull): void {
  if (issue.state === "closed") throw new Refusal(422, "Pull request is closed");
}
