import * as z from "zod";
import { RULES_VERSION } from "../../evidence/plan-flags.ts";
import { type FlagSettings, readChanges } from "../../evidence/read-changes.ts";
import type { MergeTarget } from "../../model/merge-target.ts";
import { githubOf, type RunContext } from "../../observe/context.ts";
import { StoredRecord } from "../../store/records.ts";
import { ensureFetched, type Mirror } from "../../workspace/mirror.ts";
import { openRepo, type RepoRuntime } from "../../workspace/repo-runtime.ts";
import { withTrialMerges } from "../../workspace/trial-merges.ts";
import { findCollisions, mergeInOrder } from "./collisions.ts";
import type { Conflicts, PullHead, Survey, Verdict } from "./review.ts";
import { conflictsSchema, surveySchema, verdictSchema } from "./review.ts";

/** The last answer of one kind for a base. `question` names the commits that it is about, and any settings. */
type AnswerCache<T> = (target: MergeTarget) => StoredRecord<{ question: string; answer: T }>;

function answerCache<T>(kind: string, answer: z.ZodType<T>): AnswerCache<T> {
  const records = new StoredRecord("review", "cache", z.object({ question: z.string(), answer }));
  return ({ repo, name }) => records.of(repo.id, name, kind);
}

const surveys = answerCache("survey", surveySchema);
const orders = answerCache("order", conflictsSchema);
const verdicts = answerCache("verdict", verdictSchema);

/** Asks git about the pull requests into one base. Each answer is cached, so git starts only when a commit has changed. */
export class MergeAnalysis {
  readonly #target: MergeTarget;
  readonly #run: RunContext;
  #runtime: Promise<RepoRuntime> | undefined;

  constructor(target: MergeTarget, run: RunContext) {
    this.#target = target;
    this.#run = run;
  }

  survey(): Promise<Survey> {
    const heads = this.#target.pulls.map(({ number, head }) => ({ number, head }));
    const { verify, review } = this.#target.repo.config;
    const settings = { verify, carePaths: review.care_paths };
    const ask = (mirror: Mirror): Promise<Survey> => surveyBranches(mirror, this.#target.sha, heads, settings);
    return this.#cached(surveys, heads, ask, [JSON.stringify({ rules: RULES_VERSION, ...settings })]);
  }

  /** Those that conflict when `order` is really merged. */
  async refusedIn(order: readonly PullHead[]): Promise<Conflicts> {
    if (order.length < 2) return [];
    return this.#cached(orders, order, (mirror) =>
      withTrialMerges(mirror, (tryMerges) => mergeInOrder(tryMerges, this.#target.sha, order)),
    );
  }

  /** The last run of `verify` on a combination, whichever that was. */
  lastVerdict(): Verdict | null {
    return verdicts(this.#target).read(this.#run.store)?.answer ?? null;
  }

  /** Calls `verify`, unless the last verdict is about exactly these commits. */
  async ensureVerdict(order: readonly PullHead[], verify: () => Promise<Verdict>): Promise<void> {
    await this.#cached(
      verdicts,
      order.toSorted((a, b) => a.number - b.number),
      verify,
    );
  }

  /** The repo, with the base and every pull request in its mirror. */
  runtime(): Promise<RepoRuntime> {
    this.#runtime ??= this.#open();
    return this.#runtime;
  }

  async #open(): Promise<RepoRuntime> {
    const { repo, name, sha, pulls } = this.#target;
    const runtime = await openRepo(this.#run, repo, githubOf(this.#run, repo));
    await ensureFetched(runtime.mirror, name, [sha, ...pulls.map(({ head }) => head)]);
    return runtime;
  }

  async #cached<T>(
    cache: AnswerCache<T>,
    heads: readonly PullHead[],
    ask: (mirror: Mirror) => Promise<T>,
    settings: readonly string[] = [],
  ): Promise<T> {
    const record = cache(this.#target);
    const question = [this.#target.sha, ...heads.map(({ number, head }) => `${number}:${head}`), ...settings].join(" ");
    const known = record.read(this.#run.store);
    if (known?.question === question) return known.answer;
    const answer = await ask((await this.runtime()).mirror);
    record.write(this.#run.store, { question, answer });
    return answer;
  }
}

/** Sizes, flags and collisions: four git processes, and those that `readChanges` adds. The mirror must have the commits. */
export async function surveyBranches(
  mirror: Mirror,
  base: string,
  branches: readonly PullHead[],
  settings?: FlagSettings,
): Promise<Survey> {
  const heads = branches.map(({ head }) => head);
  const [changes, collisions] = await Promise.all([
    readChanges(mirror.git, base, heads, settings),
    withTrialMerges(mirror, (tryMerges) => findCollisions(tryMerges, base, branches)),
  ]);
  return { base, changes, collisions };
}
