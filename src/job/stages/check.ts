import { readChanges } from "../../evidence/read-changes.ts";
import { type Job, keptRef, type Outcome, verificationOf } from "../../model/job.ts";
import { diffStat, isAncestor, mergeBase } from "../../workspace/history.ts";
import { keepCommit } from "../../workspace/mirror.ts";
import { checkOutgoing, describeFinding, squashUnpushed } from "../../workspace/outgoing.ts";
import { reconcile } from "../../workspace/reconcile.ts";
import type { Workshop } from "../../workspace/repo-runtime.ts";
import { type GitFacts, planByFacts, shouldPush, stopped } from "./plan-outcome.ts";

/** Holds the claimed outcome against git, and checks all that would be pushed. */
export async function checkWork(claimed: Job, outcome: Outcome, workshop: Workshop): Promise<Job> {
  const facts = await readFacts(claimed, workshop);
  const concluded = planByFacts(claimed, outcome, facts);
  if (!shouldPush(claimed, concluded, facts)) return keepLocal(claimed, concluded);

  // The agent may have amended or rebased what was already pushed.
  const onTip = claimed.builtOn ? await buildOn(claimed, claimed.builtOn, workshop) : claimed;
  if (!onTip) return keepLocal(claimed, stopped("diverged"));
  const { job, findings } = await clearForPush(onTip, workshop);
  if (findings.length > 0) return keepLocal(job, { kind: "withheld", findings });
  const verifies = workshop.config.verify !== null && (concluded.kind === "finished" || job.kind === "revise");
  const isVerified = verificationOf(job)?.kind === "passed";
  const [change] = await readChanges(workshop.mirror.git, job.base.sha, [job.head]);
  return {
    ...job,
    change,
    stage:
      verifies && !isVerified
        ? { kind: "verify", outcome: concluded }
        : { kind: "push", outcome: concluded, push: true },
  };
}

export function keepLocal(job: Job, outcome: Outcome): Job {
  return { ...job, stage: { kind: "push", outcome, push: false } };
}

/** The job with its work on top of `remote`, the tip of its branch on GitHub. Null if the two conflict. */
export async function buildOn(job: Job, remote: string | null, workshop: Workshop): Promise<Job | null> {
  const { mirror, identity } = workshop;
  const result = await reconcile(mirror, {
    ours: job.head,
    builtOn: job.builtOn,
    remote,
    base: job.base.sha,
    identity,
  });
  return result.kind === "ready" ? { ...(await withHead(job, result.sha, workshop)), builtOn: remote } : null;
}

async function withHead(job: Job, head: string, { mirror }: Workshop): Promise<Job> {
  if (head !== job.head) await keepCommit(mirror, keptRef(job.issue, `${job.id}-${head.slice(0, 12)}`), head);
  return { ...job, head };
}

async function readFacts({ head, base, feedback }: Job, { mirror }: Workshop): Promise<GitFacts> {
  const fork = head === base.sha ? head : await mergeBase(mirror, head, base.sha);
  const hasCommits = fork !== null && fork !== head;
  return {
    hasCommits,
    differs: hasCommits && (await diffStat(mirror, base.sha, head)).files > 0,
    containsBase: feedback?.conflict ? await isAncestor(mirror, base.sha, head) : false,
  };
}

/** What a later commit removed is still in the history, which can be rebuilt as long as it is unpushed. */
async function clearForPush(job: Job, workshop: Workshop): Promise<{ job: Job; findings: string[] }> {
  const { mirror, secrets, config, identity } = workshop;
  const findings = await checkOutgoing(mirror, { head: job.head, secrets, copy: config.copy });
  const remaining = findings.filter(({ inTip }) => inTip);
  if (findings.length === 0 || remaining.length > 0) return { job, findings: remaining.map(describeFinding) };
  const head = await squashUnpushed(mirror, { head: job.head, message: `Work on #${job.issue}`, identity });
  const still = await checkOutgoing(mirror, { head, secrets, copy: config.copy });
  return { job: await withHead(job, head, workshop), findings: still.map(describeFinding) };
}
