// What follows when a ref moves, and the ways in which GitHub itself moves one.
import { can, requireRole } from "./access.ts";
import { type Files, git, signature, writeCommit, writeRef, writeTree } from "./bare-repo.ts";
import { commitsBetween, isAncestor, listCommits, mergedTree, readCommit, shareHistory } from "./history.ts";
import { closeIssue, record } from "./issues.ts";
import { closedByMessage, closedByPull } from "./mentions.ts";
import type { Caller, Issue, MergeMethod, Pull, RefMove, Repo, User } from "./model.ts";
import { baseTip, catchUp, disarmAutoMerge, followHead, leaveMergeQueue, pullCommits } from "./pulls.ts";
import { notFound, Refusal } from "./refusal.ts";
import { setDefaultBranch } from "./repos.ts";
import { branchTip, fullName, pullsOf, type World } from "./world.ts";

type Move = Pick<RefMove, "ref" | "to" | "via">;

export function moveRef(world: World, repo: Repo, caller: Caller, move: Move): void {
  writeRef(repo.dir, move.ref, move.to);
  refMoved(world, repo, caller, move);
}

export function refMoved(world: World, repo: Repo, { user, byPerson }: Caller, { ref, to, via }: Move): void {
  const from = repo.refs.get(ref) ?? null;
  if (from === to) return;
  const forced = via === "push" && from !== null && to !== null && !isAncestor(repo, from, to);
  const move = { repo: fullName(repo), ref, from, to, forced, login: user.login, byPerson, via };
  world.refMoves.push(move);
  if (to) repo.refs.set(ref, to);
  else repo.refs.delete(ref);
  repo.pushedAt = world.timestamp();
  if (!ref.startsWith("refs/heads/")) return;

  const branch = ref.slice("refs/heads/".length);
  if (to && !branchTip(repo, repo.defaultBranch)) setDefaultBranch(repo, branch);
  const open = [repo, ...(repo.parent ? [repo.parent] : [])].flatMap(pullsOf).filter(({ state }) => state === "open");
  for (const issue of open.filter(({ pull }) => pull.headRepo === repo && pull.headRef === branch)) {
    const show = () => issue.state === "open" && headMoved(world, issue, user, move);
    const lag = to && issue.repo.headLag;
    issue.pull.lateMoves.push(show);
    if (lag) world.later.add(lag.delay, () => catchUp(issue, show));
    else catchUp(issue);
  }
  if (to && branch === repo.defaultBranch) {
    for (const each of repo.workflows) each.trigger({ sha: to, branch, event: "push" });
  }
  const onto = open.filter((issue) => issue.repo === repo && issue.pull.baseRef === branch);
  if (onto.length > 0) baseMoved(world, repo, onto, user, move);
  if (from && to && branch === repo.defaultBranch && world.repos.some((each) => each.issues.length > 0)) {
    for (const { sha, message } of commitsBetween(repo, from, to)) {
      autoClose(world, closedByMessage(world, repo, message), user, sha);
    }
  }
}

function headMoved(world: World, issue: Pull, user: User, { from, to, forced }: RefMove): void {
  if (!to) {
    closeIssue(world, issue, user);
    return;
  }
  followHead(issue, to);
  issue.updatedAt = world.timestamp();
  if (forced && from) record(world, issue, user, { type: "HeadRefForcePushedEvent", before: from, after: to });
  if (!can(issue.repo, user, "write")) disarmAutoMerge(world, issue, user);
}

/**
 * A pull request counts as merged whenever its head becomes reachable from its base.
 * It is closed when its base is deleted, or is left with no history in common with it.
 */
function baseMoved(world: World, repo: Repo, pulls: Pull[], user: User, { to, forced }: RefMove): void {
  const reached = to ? git(repo.dir, ["for-each-ref", `--merged=${to}`, "--format=%(refname)", "refs/pull"]) : "";
  for (const issue of pulls) {
    if (!to || (forced && !shareHistory(repo, to, issue.pull.headSha))) closeIssue(world, issue, user);
    else if (reached.includes(`refs/pull/${issue.number}/head`)) markMerged(world, issue, user, to);
  }
}

function markMerged(world: World, issue: Pull, by: User, sha: string): void {
  leaveMergeQueue(world, issue, by);
  issue.pull.merge = { at: world.timestamp(), by, sha };
  record(world, issue, by, { type: "MergedEvent", sha, branch: issue.pull.baseRef });
  closeIssue(world, issue, by);
  autoClose(world, closedByPull(world, issue), by, issue);
}

function autoClose(world: World, issues: Issue[], user: User, closer: Issue | string): void {
  for (const issue of issues) {
    if (issue.repo.autoClose && can(issue.repo, user, "write")) closeIssue(world, issue, user, { closer });
  }
}

/** Open pull requests into the branch follow it; those from it are closed. Returns its tip. */
export function renameBranch(world: World, repo: Repo, caller: Caller, from: string, to: string): string {
  const sha = branchTip(repo, from) ?? notFound("Branch not found");
  if (branchTip(repo, to)) throw new Refusal(422, "Validation Failed", ["New branch already exists"]);
  moveRef(world, repo, caller, { ref: `refs/heads/${to}`, to: sha, via: "api" });
  if (repo.defaultBranch === from) setDefaultBranch(repo, to);
  for (const { state, pull } of pullsOf(repo)) if (state === "open" && pull.baseRef === from) pull.baseRef = to;
  moveRef(world, repo, caller, { ref: `refs/heads/${from}`, to: null, via: "api" });
  return sha;
}

type MergeOptions = { method?: MergeMethod; title?: string; message?: string; expectedHead?: string };

export function mergePull(world: World, issue: Pull, caller: Caller, options: MergeOptions): string {
  const { repo, pull } = issue;
  requireRole(repo, caller.user, "write");
  catchUp(issue);
  if (pull.draft) throw new Refusal(405, "Pull Request is still a draft");
  if (options.expectedHead && options.expectedHead !== pull.headSha) {
    throw new Refusal(409, "Head branch was modified. Review and try the merge again.");
  }
  const base = baseTip(issue);
  const tree = issue.state === "open" && mergedTree(repo, base, pull.headSha);
  if (!tree) throw new Refusal(405, "Pull Request is not mergeable");
  const parents = options.method === "squash" ? [base] : [base, pull.headSha];
  const by = signature(caller.user.login, world.now());
  const sha =
    options.method === "rebase"
      ? rebased(issue, tree, by)
      : writeCommit(repo.dir, tree, parents, by, mergeMessage(issue, options));
  pull.baseSha = base;
  markMerged(world, issue, caller.user, sha);
  moveRef(world, repo, caller, { ref: `refs/heads/${pull.baseRef}`, to: sha, via: "merge" });
  return sha;
}

/**
 * Each commit that is no merge, made anew on the base, as `git rebase` would: one whose patch the base has is left out,
 * and so is one that ends up empty. GitHub refuses if a commit conflicts, or if the result is not that of a merge.
 */
function rebased(issue: Pull, wanted: string, by: string): string {
  const { repo, pull } = issue;
  const treeOf = (sha: string) => readCommit(repo, sha).tree;
  const range = ["--reverse", "--topo-order", "--no-merges", "--cherry-pick", "--right-only"];
  let tip = baseTip(issue);
  for (const { sha, parents, message } of listCommits(repo, [...range, `${tip}...${pull.headSha}`])) {
    const tree = mergedTree(repo, writeCommit(repo.dir, treeOf(tip), parents, by, "Graft"), sha);
    if (!tree) throw new Refusal(405, "This branch can't be rebased");
    if (tree !== treeOf(tip)) tip = writeCommit(repo.dir, tree, [tip], by, `${message}\n`);
  }
  if (treeOf(tip) !== wanted) throw new Refusal(405, "This branch can't be rebased");
  return tip;
}

function mergeMessage(issue: Pull, { method, title, message }: MergeOptions): string {
  if (method === "squash") {
    const commits = pullCommits(issue).map((commit) => `* ${commit.message}`);
    return `${title ?? `${issue.title} (#${issue.number})`}\n\n${message ?? commits.join("\n\n")}`;
  }
  const head = `${issue.pull.headRepo.owner.login}/${issue.pull.headRef}`;
  return `${title ?? `Merge pull request #${issue.number} from ${head}`}\n\n${message ?? issue.title}`;
}

export function commitFirstFiles(world: World, repo: Repo, caller: Caller, files: Files, branch: string): string {
  const by = signature(caller.user.login, world.now());
  const sha = writeCommit(repo.dir, writeTree(repo.dir, files), [], by, "Initial commit");
  moveRef(world, repo, caller, { ref: `refs/heads/${branch}`, to: sha, via: "api" });
  return sha;
}
