import { bestEffort } from "../../github/errors.ts";
import { readPullHistory } from "../../github/pull-history.ts";
import type { Hold } from "../../model/hold.ts";
import { listMergeTargets, type MergeTarget } from "../../model/merge-target.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { githubOf, type RunContext } from "../../observe/context.ts";
import { planPolicy } from "../../plan/plan-window.ts";
import { stayingAwake } from "../../system/stay-awake.ts";
import { describeError } from "../../system/user-error.ts";
import { tail } from "../../text/plain-text.ts";
import { describeFailure, setupError } from "../../workspace/failure.ts";
import { mergeCommits } from "../../workspace/merge.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";
import { tryCommit } from "../../workspace/trials.ts";
import { MergeAnalysis } from "./merge-analysis.ts";
import { planOpenPulls, planQuestions } from "./plan-open-pulls.ts";
import { orderOf, planReview, type ReviewPlan } from "./plan-review.ts";
import type { Breakage, OpenPull, PullHead, Review, Verdict } from "./review.ts";
import { withSignatureRule } from "./signature-rule.ts";
import { verifyTogether } from "./together.ts";
import { readWhyUnverified, saveTogetherTry } from "./together-retries.ts";

const SEARCH_LIMIT_MS = 30 * 60_000;
const KEPT_OUTPUT = 4000;

/**
 * The review plan for every repo. One whose plan cannot be made is reported, and does not stop the others. In the repos
 * of `verifyIn`, the pull requests are verified together, unless that very combination has been.
 */
export async function buildReview(
  run: RunContext,
  snapshot: Snapshot,
  holds: readonly Hold[],
  verifyIn: readonly string[],
): Promise<Review> {
  const review: Review = { questions: planQuestions(snapshot, holds), repos: [], failures: [] };
  const policy = planPolicy(run.config.schedule, snapshot.now, null);
  for (const repo of snapshot.repos) {
    const about = { repo: repo.name, isPrivate: repo.isPrivate };
    const targets = listMergeTargets(repo);
    for (const target of targets) {
      try {
        const plan = await reviewTarget(
          target,
          planOpenPulls(target, snapshot.now, policy),
          verifyIn.includes(repo.name),
          run,
        );
        review.repos.push({ ...about, url: repo.url, into: targets.length > 1 ? target.name : null, ...plan });
      } catch (error) {
        review.failures.push({ ...about, error: run.secrets.redact(describeError(error)) });
      }
    }
  }
  return review;
}

async function reviewTarget(
  target: MergeTarget,
  listed: OpenPull[],
  verifies: boolean,
  run: RunContext,
): Promise<ReviewPlan> {
  const analysis = new MergeAnalysis(target, run);
  const survey = await analysis.survey();
  const pulls = await withSignatureRule(listed, target, analysis, run);
  const merged = async (verdict: Verdict | null): Promise<ReviewPlan> => {
    const order = orderOf(planReview({ pulls, survey, verdict, refused: [] }));
    return planReview({ pulls, survey, verdict, refused: await analysis.refusedIn(order) });
  };
  // Earlier culprits are tried again, since what they failed with may have changed.
  if (verifies && target.repo.config.verify) await ensureVerdict(target, orderOf(await merged(null)), analysis, run);
  const plan = await merged(await withoutClosedPartners(analysis.lastVerdict(), target, run));
  const error = readWhyUnverified(run.store, target, orderOf(plan));
  return error ? { ...plan, together: { ...plan.together, error } } : plan;
}

/** Clears each culprit whose partner was closed. A partner that was merged still breaks it. */
async function withoutClosedPartners(
  verdict: Verdict | null,
  { repo, pulls }: MergeTarget,
  run: RunContext,
): Promise<Verdict | null> {
  if (verdict?.together.kind !== "checked" || verdict.since === undefined) return verdict;
  const { breakages } = verdict.together;
  const partnerOf = ({ partner }: Breakage): number | undefined => (partner === "base" ? undefined : partner?.number);
  const partners = breakages
    .filter(({ culprit }) => pulls.some(({ head }) => head === culprit?.head))
    .flatMap((breakage) => partnerOf(breakage) ?? []);
  if (partners.every((partner) => pulls.some(({ number }) => number === partner))) return verdict;
  const history = await bestEffort(readPullHistory(githubOf(run, repo), repo.name, verdict.since));
  const closed = history?.pulls.filter(({ state }) => state === "CLOSED") ?? [];
  const standing = breakages.filter((breakage) => !closed.some(({ number }) => number === partnerOf(breakage)));
  return { ...verdict, together: { ...verdict.together, breakages: standing } };
}

async function ensureVerdict(
  target: MergeTarget,
  order: PullHead[],
  analysis: MergeAnalysis,
  { env, log, now, secrets, signal, store }: RunContext,
): Promise<void> {
  if (signal.aborted) return;
  if (order.length < 2) return saveTogetherTry(store, target, order, null, now());
  const { name } = target.repo;
  const verifyAll = async (): Promise<Verdict> => {
    log.info({ repo: name }, `Verifying ${order.length} pull requests of ${name} together`);
    const repo = await analysis.runtime();
    const verify = (heads: readonly PullHead[]): Promise<string | null> => verifyMerged(repo, target, heads);
    const together = await stayingAwake(env, log, () =>
      verifyTogether(order, { verify, now, limitMs: SEARCH_LIMIT_MS }),
    );
    return { base: target.sha, since: Math.min(...target.pulls.map(({ createdAt }) => createdAt)), together };
  };
  try {
    await analysis.ensureVerdict(order, verifyAll);
    saveTogetherTry(store, target, order, null, now());
  } catch (error) {
    if (signal.aborted) return;
    log.warn(`The pull requests of ${name} could not be verified together: ${describeError(error)}`);
    saveTogetherTry(store, target, order, secrets.redact(describeError(error)), now());
  }
}

/** Runs `verify` on the base with `heads` merged in, and returns its output if it fails. Throws if it cannot be run. */
async function verifyMerged(
  repo: RepoRuntime,
  { name, sha }: MergeTarget,
  heads: readonly PullHead[],
): Promise<string | null> {
  let start = sha;
  for (const { number, head } of heads) {
    const merge = await mergeCommits(repo.mirror, {
      ours: start,
      theirs: head,
      message: `Merge #${number}`,
      identity: repo.identity,
    });
    if (merge.kind === "conflict") throw new Error(`Pull request ${number} does not merge with those before it.`);
    start = merge.sha;
  }
  const trial = await tryCommit(
    repo,
    { name: "together", branch: "ralph/together", start, base: { name, sha } },
    repo.config.verify,
  );
  if (trial.kind === "passed") return null;
  if (trial.kind === "not-run") throw setupError(trial.failure);
  return `${tail(trial.failure.output.trimEnd(), KEPT_OUTPUT)}\n(${describeFailure(trial.failure)})`.trim();
}
