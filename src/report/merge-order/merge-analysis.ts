import * as z from "zod";
import type { Change } from "../../evidence/flag.ts";
import { RULES_VERSION } from "../../evidence/plan-flags.ts";
import { type FlagSettings, readChanges } from "../../evidence/read-changes.ts";
import type { MergeTarget } from "../../model/merge-target.ts";
import { numbersOf, type Stack } from "../../model/stack.ts";
import { githubOf, type RunContext } from "../../observe/context.ts";
import { parseStack } from "../../posts/stack-note.ts";
import { StoredRecord } from "../../store/records.ts";
import { buildFoundation } from "../../workspace/foundation.ts";
import { hasCommit, isAncestor } from "../../workspace/history.ts";
import { ensureFetched, type Mirror } from "../../workspace/mirror.ts";
import { openRepo, type RepoRuntime } from "../../workspace/repo-runtime.ts";
import { withTrialMerges } from "../../workspace/trial-merges.ts";
import { findCollisions, mergeInOrder } from "./collisions.ts";
import type { Conflicts, PullHead, Survey, Verdict } from "./review.ts";
import { conflictsSchema, surveySchema, verdictSchema } from "./review.ts";
import { markRuleMerges } from "./rule-merges.ts";

type Surveyed = PullHead & { stack?: Stack | null };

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
    const heads = this.#target.pulls.map(({ number, head, body }) => ({ number, head, stack: parseStack(body) }));
    const { verify, review } = this.#target.repo.config;
    const settings = { verify, carePaths: review.care_paths };
    const ask = (mirror: Mirror): Promise<Survey> => surveyBranches(mirror, this.#target.sha, heads, settings);
    const stacks = heads.flatMap(({ stack }) => stack?.from ?? []);
    return this.#cached(surveys, heads, ask, [JSON.stringify({ rules: RULES_VERSION, ...settings, stacks })]);
  }

  /** The files in which `lowers` conflict with each other or the base, or null. `number` is what is to be built on them. */
  conflictsUnder(number: number, lowers: readonly PullHead[]): Promise<string[] | null> {
    const cache = answerCache(`under-${number}`, z.array(z.string()).nullable());
    return this.#cached(cache, lowers, async (mirror) => {
      const tips = { heads: lowers.map(({ head }) => head), base: this.#target.sha };
      const { identity } = await this.runtime();
      const foundation = await buildFoundation(mirror, tips, { message: "Trial", identity });
      return foundation.kind === "conflict" ? foundation.files : null;
    });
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

/**
 * Sizes, flags and collisions: four git processes, and those that `readChanges`, stacks and conflicts add. The mirror must
 * have the commits.
 */
export async function surveyBranches(
  mirror: Mirror,
  base: string,
  branches: readonly Surveyed[],
  settings?: FlagSettings,
): Promise<Survey> {
  const [changes, { withBase, pairs }] = await Promise.all([
    readOwnChanges(mirror, base, branches, settings),
    withTrialMerges(mirror, (tryMerges) => findCollisions(tryMerges, base, branches)),
  ]);
  // The upper of two stacked ones takes in the lower's changes by itself.
  const isStacked = ([a, b]: [number, number]): boolean =>
    branches.some(({ number, stack }) => number === Math.max(a, b) && numbersOf(stack?.below).includes(Math.min(a, b)));
  const collisions = { withBase, pairs: pairs.filter(({ numbers }) => !isStacked(numbers)) };
  return { base, changes, collisions: await markRuleMerges(mirror, base, branches, collisions) };
}

/** A stacked branch is measured against its foundation, unless the owner has rebased it away from that. */
async function readOwnChanges(
  mirror: Mirror,
  base: string,
  branches: readonly Surveyed[],
  settings?: FlagSettings,
): Promise<Change[]> {
  const headsByStart = new Map<string, string[]>();
  for (const { head, stack } of branches) {
    const isOnIt = stack && (await hasCommit(mirror, stack.from)) && (await isAncestor(mirror, stack.from, head));
    const start = isOnIt ? stack.from : base;
    headsByStart.set(start, [...(headsByStart.get(start) ?? []), head]);
  }
  const changes: Change[] = [];
  for (const [start, heads] of headsByStart) changes.push(...(await readChanges(mirror.git, start, heads, settings)));
  return changes;
}
