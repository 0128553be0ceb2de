// Parsing Markdown is the slowest part of a poll. So only trusted text is parsed, and each version of it only once.
import { setImmediate } from "node:timers/promises";
import * as z from "zod";
import { GitHubError } from "../github/errors.ts";
import type { Issue } from "../github/issues.ts";
import type { Comment } from "../github/shapes.ts";
import type { Dependencies, IssueView, PullView, RepoRef } from "../model/snapshot.ts";
import { approvalOf, isAdmitted, type Trust, withCopilot } from "../model/trust.ts";
import { parseDependencies } from "../plan/parse-dependencies.ts";
import { type Origin, originOf } from "../plan/parse-references.ts";
import { StoredRecord } from "../store/records.ts";
import { fingerprint } from "../system/fingerprint.ts";
import { TOO_COMPLEX } from "../text/parse-limits.ts";
import { isCutShort, visibleText } from "../text/visible-text.ts";
import type { RunContext } from "./context.ts";

/** Raise it when `visibleText` or `parseDependencies` would give another answer for the same text. */
const RULES_VERSION = 3;
const DAY_MS = 24 * 60 * 60_000;
const KEPT_UNUSED_DAYS = 14;
const NO_DEPENDENCIES: Dependencies = { waitsFor: [], unclear: null };

const parsedSchema = z.object({
  /** Null if it is the text itself, less the space around it. */
  visible: z.string().nullable(),
  dependencies: z.object({
    waitsFor: z.array(z.object({ repo: z.string(), number: z.number() })),
    listed: z.array(z.object({ repo: z.string(), number: z.number() })).optional(),
    unclear: z.string().nullable(),
    overLimit: z.string().optional(),
  }),
  usedOnDay: z.number(),
});
type Parsed = z.infer<typeof parsedSchema>;

/** By repo id, and a fingerprint of the text. */
const parsedTexts = new StoredRecord("parsed", "cache", parsedSchema);

/** The texts that ralph has parsed for one repo. */
export class ParsedTexts {
  readonly #run: RunContext;
  readonly #records: StoredRecord<Parsed>;
  readonly #known: Map<string, Parsed>;
  readonly #today: number;

  constructor(run: RunContext, repoId: string) {
    this.#run = run;
    this.#records = parsedTexts.of(repoId);
    this.#known = this.#records.list(run.store);
    this.#today = Math.floor(run.now() / DAY_MS);
    for (const [key, { usedOnDay }] of this.#known)
      if (Math.abs(this.#today - usedOnDay) > KEPT_UNUSED_DAYS) this.#records.of(key).write(run.store, null);
  }

  /** Only an issue's body has an `origin`, and dependencies. */
  async load(text: string, origin: Origin | null): Promise<Required<Pick<IssueView, "visible" | "dependencies">>> {
    const key = fingerprint(`${RULES_VERSION} ${origin?.host} ${origin?.repo} ${text}`, 32);
    const known = this.#known.get(key);
    const parsed = { ...(known ?? (await this.#parse(text, origin))), usedOnDay: this.#today };
    if (known?.usedOnDay !== this.#today) this.#records.of(key).write(this.#run.store, parsed);
    this.#known.set(key, parsed);
    return { visible: parsed.visible ?? text.trim(), dependencies: parsed.dependencies };
  }

  async #parse(text: string, origin: Origin | null): Promise<Omit<Parsed, "usedOnDay">> {
    // Many long texts take a while, and a request to stop must get in between them.
    await setImmediate();
    if (this.#run.deadline.aborted) throw new GitHubError("ralph was stopped while it read GitHub's texts.", 499);
    const visible = visibleText(text);
    const dependencies = isCutShort(visible)
      ? { ...NO_DEPENDENCIES, overLimit: TOO_COMPLEX }
      : origin && parseDependencies(text, origin);
    return { visible: visible === text.trim() ? null : visible, dependencies: dependencies ?? NO_DEPENDENCIES };
  }
}

/** Gives each trusted text its `visible`, and each approved issue its dependencies, so that the planner parses nothing. */
export async function loadParsedTexts(
  run: RunContext,
  repo: RepoRef & { issues: Issue[]; pulls: PullView[] },
  trust: Trust,
): Promise<{ issues: IssueView[]; pulls: PullView[] }> {
  const texts = new ParsedTexts(run, repo.id);
  const withVisible = <T extends Comment>(comments: T[], readers = trust): Promise<T[]> =>
    mapSequentially(comments, async (comment) =>
      isAdmitted(comment, readers) ? { ...comment, visible: (await texts.load(comment.body, null)).visible } : comment,
    );
  const [origin, inReviews] = [originOf(repo), withCopilot(trust)];
  return {
    issues: await mapSequentially(repo.issues, async (issue) => ({
      ...issue,
      ...(approvalOf(issue, repo.labels.ready, trust).kind === "approved"
        ? await texts.load(issue.body, origin)
        : { dependencies: NO_DEPENDENCIES }),
      comments: await withVisible(issue.comments),
    })),
    pulls: await mapSequentially(repo.pulls, async (pull) => ({
      ...pull,
      comments: await withVisible(pull.comments),
      reviews: await withVisible(pull.reviews, inReviews),
      threads: await mapSequentially(pull.threads, async (thread) => ({
        ...thread,
        comments: await withVisible(thread.comments, inReviews),
      })),
    })),
  };
}

async function mapSequentially<T, U>(items: readonly T[], change: (item: T) => Promise<U>): Promise<U[]> {
  const changed: U[] = [];
  for (const item of items) changed.push(await change(item));
  return changed;
}
