import { bestEffort } from "../../github/errors.ts";
import { readPullHistory } from "../../github/pull-history.ts";
import type { Branch } from "../../morning/order/collisions.ts";
import type { Breakage } from "../../morning/order/together.ts";
import { orderOf, planReview, type ReviewPlan } from "../../morning/review/plan-review.ts";
import type { OpenPull, Review, Verdict } from "../../morning/review/review.ts";
import { describeError } from "../../process/user-error.ts";
import type { Sources } from "../observe/observe.ts";
import type { Hold } from "../plan/plan.ts";
import { planPolicy } from "../plan/plan-policy.ts";
import type { Snapshot } from "../plan/snapshot.ts";
import type { RunOptions } from "../run-options.ts";
import { stayingAwake } from "../stay-awake.ts";
import { type Base, planBases, planOpenPulls, planQuestions } from "./plan-bases.ts";
import { recall, remember, Surveyor } from "./surveyor.ts";
import { verifyCombined } from "./verify-combined.ts";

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
