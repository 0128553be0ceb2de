import { join } from "node:path";
import type { Change } from "../../evidence/flag.ts";
import { readChanges } from "../../evidence/read-changes.ts";
import { upstreamOf, verificationOf, withIncomingMerged } from "../../model/branch.ts";
import { hasNewClaims } from "../../model/claims.ts";
import { type Job, type Stage, withBranch } from "../../model/job.ts";
import { stopped, type WorkOutcome } from "../../model/outcome.ts";
import { diffStat, isAncestor, mergeBase } from "../../workspace/history.ts";
import { readFetchedTip } from "../../workspace/mirror.ts";
import { checkOutgoing, describeFinding, type Finding, squashUnpushed } from "../../workspace/outgoing.ts";
import { followForm, readForm, withCurrentEmail } from "../../workspace/own-commits.ts";
import { renderInForm, squashMessage } from "../../workspace/plan-message.ts";
import { reconcile } from "../../workspace/reconcile.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";
import { signUnpushed } from "../../workspace/signing.ts";
import { askInSandbox } from "../../workspace/submodule-pointers.ts";
import { ScopedError } from "../failures/failure-scope.ts";
import { withoutRemovedCommits } from "./follow-base.ts";
import { withKeptHead } from "./keep-head.ts";
import { withIssueLeftOpen } from "./leave-issue-open.ts";
import { passHooks } from "./pass-hooks.ts";
import { type GitFacts, planByFacts, shouldPush } from "./plan-outcome.ts";

/** Compares the claimed outcome with git, and checks all that would be pushed. */
export async function checkWork(saved: Job, reported: WorkOutcome, repo: RepoRuntime): Promise<Job> {
  const { job: claimed, outcome } = await passHooks(await withFinishedMerge(saved, repo), reported, repo);
  const facts = await readFacts(claimed, repo);
  const concluded = planByFacts(claimed, outcome, facts);
  const isUnjudged = claimed.branch.pullLacksPass || claimed.spec.feedback?.conflict?.follows !== undefined;
  const hasNews = (isUnjudged && repo.config.verify !== null) || hasNewClaims(claimed);
  const wantsVerdict = hasNews && concluded.kind === "finished";
  if (!shouldPush(claimed, concluded, facts) && !wantsVerdict) return keepLocal(claimed, concluded);
  const mended = await mendHistory(claimed, repo);
  if (mended) return mended;

  const addressed = await withIssueLeftOpen(await withCurrentIdentity(claimed, repo), repo);
  const [{ job: cleared, findings }, early] = await Promise.all([
    clearForPush(addressed, repo),
    readChange(addressed, repo),
  ]);
  if (findings.length > 0) {
    const mayBeHarmless = findings.some(({ kind }) => kind === "token");
    return keepLocal(cleared, { kind: "withheld", findings: findings.map(describeFinding), mayBeHarmless });
  }
  // Signing comes last, since any other change to a commit would undo it.
  const job = await withSignedCommits(cleared, repo);
  const verifies = repo.config.verify !== null && (concluded.kind === "finished" || job.spec.kind === "revise");
  const isVerified = verificationOf(job.branch)?.kind === "passed";

  // The commits may have been reworded, squashed or signed meanwhile.
  const change = early?.head === job.branch.head ? early : await readChange(job, repo);
  const stage: Stage = { kind: verifies && !isVerified ? "verify" : "evidence", outcome: concluded };
  return { ...withBranch(job, { change }), stage };
}

async function withFinishedMerge(job: Job, { mirror }: RepoRuntime): Promise<Job> {
  const { incoming, head } = job.branch;
  const isFinished = incoming && (await isAncestor(mirror, incoming.sha, head));
  return isFinished ? { ...job, branch: withIncomingMerged(job.branch) } : job;
}

/** Null if the commits can be pushed as they are. Otherwise the job with other commits, to be checked again, or stopped. */
async function mendHistory(job: Job, repo: RepoRuntime): Promise<Job | null> {
  const { mirror } = repo;
  const { head, builtOn, target, pull } = job.branch;
  if (builtOn && !(await isAncestor(mirror, builtOn, head))) {
    const onTip = await buildOn(withBranch(job, { wasRewritten: true }), builtOn, repo);
    if (!onTip) return keepLocal(job, stopped("diverged"));
    return pull && onTip.branch.head === builtOn ? keepLocal(onTip, stopped("rewritten")) : onTip;
  }
  // Removed commits are recognised by their ids, so this comes before rewording or squashing changes those.
  const sha = (await readFetchedTip(mirror, target.name)) ?? target.sha;
  const cleared = sha === target.sha ? job : (await withoutRemovedCommits(job, { ...target, sha }, [target], repo)).job;
  return cleared === job ? null : cleared;
}

async function withCurrentIdentity(job: Job, repo: RepoRuntime): Promise<Job> {
  const tips = { head: job.branch.head, not: listPublished(job), identity: repo.identity };
  return withKeptHead(job, await withCurrentEmail(repo.mirror, tips), repo.mirror);
}

async function withSignedCommits(job: Job, repo: RepoRuntime): Promise<Job> {
  const head = await signUnpushed(repo, job.branch.head, listPublished(job)).catch((error: unknown) => {
    // Every other job would meet the same key.
    throw new ScopedError("permission", error);
  });
  return withKeptHead(job, head, repo.mirror);
}

/** The commits under a branch that GitHub has, and that must therefore stay as they are. */
function listPublished({ branch: { builtOn, target, below = [] } }: Job): string[] {
  return [target.sha, ...below.map((lower) => lower.head), ...(builtOn ? [builtOn] : [])];
}

async function readChange({ branch }: Job, { mirror, config }: RepoRuntime): Promise<Change | null> {
  const settings = { verify: config.verify, carePaths: config.review.care_paths };
  return (await readChanges(mirror.git, branch.diffBase, [branch.head], settings))[0] ?? null;
}

function keepLocal(job: Job, outcome: WorkOutcome): Job {
  return { ...job, stage: { kind: "push", outcome, push: false } };
}

/** The job with its work on top of `remote`, the tip of its branch on GitHub. Null if the two conflict. */
export async function buildOn(job: Job, remote: string | null, repo: RepoRuntime): Promise<Job | null> {
  const { head: ours, builtOn } = job.branch;
  const result = await reconcile(repo.mirror, {
    ours,
    builtOn,
    remote,
    base: upstreamOf(job.branch),
    identity: repo.identity,
  });
  return result.kind === "ready"
    ? withBranch(await withKeptHead(job, result.sha, repo.mirror), { builtOn: remote })
    : null;
}

async function readFacts(
  { branch: { head, diffBase, target, incoming }, spec }: Job,
  { mirror }: RepoRuntime,
): Promise<GitFacts> {
  const fork = head === diffBase ? head : await mergeBase(mirror, head, diffBase);
  const hasCommits = fork !== null && fork !== head;
  return {
    hasCommits,
    differs: hasCommits && (await diffStat(mirror, diffBase, head)).files > 0,
    containsBase: spec.feedback?.conflict && !incoming ? await isAncestor(mirror, target.sha, head) : false,
  };
}

/** What a later commit removed is still in the history, which can be rebuilt as long as it is unpushed. */
async function clearForPush(before: Job, repo: RepoRuntime): Promise<{ job: Job; findings: Finding[] }> {
  const { mirror, secrets, config, identity } = repo;
  const tips = { head: before.branch.head, base: before.branch.target.sha, identity };
  const job = await withKeptHead(before, await followForm(mirror, tips), repo.mirror);
  const askRemote = askInSandbox({ ...repo, dir: join(repo.workspaces, `${job.id}-submodule`) });
  const check = (head: string): Promise<Finding[]> =>
    checkOutgoing(mirror, { head, secrets, copy: config.copy, askRemote });
  const findings = await check(job.branch.head);
  const remaining = findings.filter(({ inTip }) => inTip);
  if (findings.length === 0 || remaining.length > 0) return { job, findings: remaining };
  const message = renderInForm(squashMessage(job.spec.issue), await readForm(mirror, tips), identity);
  const keep = job.branch.below ? [job.branch.diffBase] : [];
  const head = await squashUnpushed(mirror, { head: job.branch.head, message, identity, keep });
  return { job: await withKeptHead(job, head, repo.mirror), findings: await check(head) };
}
