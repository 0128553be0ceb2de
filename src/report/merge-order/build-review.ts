import { bestEffort } from "../../github/errors.ts";
import { readPullHistory } from "../../github/pull-history.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Hold } from "../../model/task.ts";
import type { Sources } from "../../observe/observe.ts";
import { planPolicy } from "../../plan/plan-window.ts";
import type { RunOptions } from "../../run/build-plan.ts";
import { stayingAwake } from "../../system/stay-awake.ts";
import { describeError } from "../../system/user-error.ts";
import { tail } from "../../text/plain-text.ts";
import { mergeCommits } from "../../workspace/merge.ts";
import { describeFailure, tryCommit, type Workshop } from "../../workspace/repo-runtime.ts";
import type { Branch } from "./collisions.ts";
import { recall, remember, Surveyor } from "./merge-analysis.ts";
import { type Base, planBases, planOpenPulls, planQuestions } from "./plan-open-pulls.ts";
import { orderOf, planReview, type ReviewPlan } from "./plan-review.ts";
import type { OpenPull, Review, Verdict } from "./review.ts";
import type { Breakage } from "./together.ts";
import { type Together, verifyTogether } from "./together.ts";

export interface ReviewRequest {
  snapshot: Snapshot;
  holds: readonly Hold[];
  /** The repos in which the pull requests are to be verified together, unless that very combination has been. */
  verifyIn: readonly string[];
}

/** The plan for every repo. One whose plan cannot be made is reported, and does not stop the others. */
export async function readReview(
  sources: Sources,
  options: RunOptions,
  { snapshot, holds, verifyIn }: ReviewRequest,
): Promise<Review> {
  const review: Review = { questions: planQuestions(snapshot, holds), repos: [], failures: [] };
  const policy = planPolicy(sources.config.schedule, snapshot.now, null);
  for (const place of snapshot.repos) {
    const { name: repo, url, isPrivate } = place.repo;
    const bases = planBases(place);
    for (const base of bases) {
      try {
        const pulls = planOpenPulls(base, snapshot.now, policy);
        const plan = await reviewBase(base, pulls, verifyIn.includes(repo), sources, options);
        review.repos.push({ repo, url, isPrivate, into: bases.length > 1 ? base.name : null, ...plan });
      } catch (error) {
        review.failures.push({ repo, isPrivate, error: options.secrets.redact(describeError(error)) });
      }
    }
  }
  return review;
}

async function reviewBase(
  base: Base,
  pulls: OpenPull[],
  verifies: boolean,
  sources: Sources,
  options: RunOptions,
): Promise<ReviewPlan> {
  const surveyor = new Surveyor(base, sources, options);
  const survey = await surveyor.survey();
  const merged = async (verdict: Verdict | null): Promise<ReviewPlan> => {
    const order = orderOf(planReview({ pulls, survey, verdict, refused: [] }));
    return planReview({ pulls, survey, verdict, refused: await surveyor.refusedIn(order) });
  };
  // Earlier culprits are tried again, since what they failed with may have changed.
  if (verifies && base.place.config.verify)
    await ensureVerdict(base, orderOf(await merged(null)), surveyor, sources, options);
  return merged(await readVerdict(base, sources));
}

/** The last verdict, less the culprits whose partner was closed. One that was merged still breaks them. */
async function readVerdict(base: Base, { store, connections }: Sources): Promise<Verdict | null> {
  const verdict = recall<Verdict>(store, "verdict", base, null);
  if (verdict?.together.kind !== "checked" || verdict.since === undefined) return verdict;
  const { breakages } = verdict.together;
  const partnerOf = ({ partner }: Breakage): number | undefined => (partner === "base" ? undefined : partner?.number);
  const partners = breakages
    .filter(({ culprit }) => base.pulls.some(({ head }) => head === culprit?.head))
    .flatMap((breakage) => partnerOf(breakage) ?? []);
  if (partners.every((partner) => base.pulls.some(({ number }) => number === partner))) return verdict;
  const { github } = connections(base.place.config.name);
  const history = await bestEffort(readPullHistory(github, base.place.repo.name, verdict.since));
  const closed = history?.pulls.filter(({ state }) => state === "CLOSED") ?? [];
  const standing = breakages.filter((breakage) => !closed.some(({ number }) => number === partnerOf(breakage)));
  return { ...verdict, together: { ...verdict.together, breakages: standing } };
}

async function ensureVerdict(
  base: Base,
  order: Branch[],
  surveyor: Surveyor,
  { store, now }: Sources,
  { env, log, signal }: RunOptions,
): Promise<void> {
  const combination = order.toSorted((a, b) => a.number - b.number);
  if (order.length < 2 || signal.aborted || recall(store, "verdict", base, combination)) return;
  const { name: repo } = base.place.repo;
  log.info({ repo }, `Verifying ${order.length} pull requests of ${repo} together`);
  try {
    const workshop = await surveyor.workshop();
    const onto = { name: base.name, sha: base.sha };
    const together = await stayingAwake(env, log, () => verifyCombined(workshop, onto, order, now));
    const since = Math.min(...base.pulls.map(({ createdAt }) => createdAt));
    remember<Verdict>(store, "verdict", base, combination, { base: base.sha, since, together });
  } catch (error) {
    if (!signal.aborted)
      log.warn(`The pull requests of ${repo} could not be verified together: ${describeError(error)}`);
  }
}

const SEARCH_LIMIT_MS = 30 * 60_000;
const KEPT_OUTPUT = 4000;

/** Runs the repo's `verify` on its base with `order` merged in, in a workspace that is thrown away. Nothing is pushed. */
export function verifyCombined(
  workshop: Workshop,
  base: { name: string; sha: string },
  order: readonly Branch[],
  now: () => number,
): Promise<Together> {
  const verify = async (branches: readonly Branch[]): Promise<string | null> => {
    const start = await combine(workshop, base.sha, branches);
    const checkout = { name: "together", branch: "ralph/together", start, base };
    const failure = await tryCommit(workshop, checkout, workshop.config.verify);
    return failure && `${tail(failure.output.trimEnd(), KEPT_OUTPUT)}\n(${describeFailure(failure)})`.trim();
  };
  return verifyTogether(order, { verify, now, limitMs: SEARCH_LIMIT_MS });
}

async function combine({ mirror, identity }: Workshop, base: string, branches: readonly Branch[]): Promise<string> {
  let ours = base;
  for (const { number, head } of branches) {
    const merge = await mergeCommits(mirror, { ours, theirs: head, message: `Merge #${number}`, identity });
    if (merge.kind === "conflict") throw new Error(`Pull request ${number} does not merge with those before it.`);
    ours = merge.sha;
  }
  return ours;
}
