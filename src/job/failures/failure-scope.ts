import type { Paths } from "../../config/paths.ts";
import { isTransient } from "../../git/remote.ts";
import { GitError } from "../../git/run-git.ts";
import { GitHubError, hasStatus, isIsolatedFailure, isUncertain } from "../../github/errors.ts";
import type { Backoff } from "../../model/job.ts";
import { nextBackoff } from "../../store/backoffs.ts";
import { explainStorageError } from "../../store/storage-error.ts";
import { describeError } from "../../system/user-error.ts";

/**
 * Whom a failure concerns.
 *
 * | Scope        | Example                              | What waits                          | Tries |
 * |--------------|--------------------------------------|-------------------------------------|-------|
 * | `issue`      | Anything that nobody foresaw         | The job                             | 3     |
 * | `outage`     | GitHub or the network is down        | The job                             | 8     |
 * | `repo`       | `setup` fails on the base            | The job, or the repo if none began  | 8     |
 * | `permission` | The token may not open pull requests | The job, and the repo's sessions    | 8     |
 * | `run`        | A full disk, or a rate limit         | Everything, until the next run      |       |
 */
export type Scope = "issue" | "outage" | "repo" | "permission" | "run";

/** The waits double from five minutes, so three tries take a quarter of an hour, and eight about nine hours. */
const MOST_TRIES = 8;
const MOST_ISSUE_TRIES = 3;

/** An error whose scope is known from where it happened. */
export class ScopedError extends Error {
  readonly scope: Scope;

  constructor(scope: Scope, cause: unknown) {
    super(describeError(cause), { cause });
    this.scope = scope;
  }
}

/** For a step that has nothing to do with the issue, so that its failure is the repo's. */
export async function inRepoScope<T>(step: () => T | Promise<T>): Promise<T> {
  try {
    return await step();
  } catch (error) {
    throw new ScopedError("repo", error);
  }
}

export function originalError(error: unknown): unknown {
  return error instanceof ScopedError ? originalError(error.cause) : error;
}

export function scopeOf(error: unknown, paths: Paths): Scope {
  const cause = originalError(error);
  if (explainStorageError(cause, paths) || (cause instanceof GitHubError && !isIsolatedFailure(cause))) return "run";
  if (error instanceof ScopedError) return error.scope;
  if (isOutage(error)) return "outage";
  return hasStatus(error, 403) && /not accessible|token needs|SAML/i.test(error.message) ? "permission" : "issue";
}

function isOutage(error: unknown): boolean {
  if (error instanceof GitError) return error.kind === "timeout" || isTransient(error.stderr);
  return isUncertain(error) || (error instanceof Error && isOutage(error.cause));
}

/** The wait after one more failure. Those of scope `issue` are counted apart, so that an outage does not use up their tries. */
export function backoffAfter(previous: Backoff | null, scope: Scope, detail: string, now: number): Backoff {
  const issueFailures = (previous?.issueFailures ?? 0) + (scope === "issue" ? 1 : 0);
  return { ...nextBackoff(previous, detail, now), issueFailures, holdsRepo: scope === "permission" };
}

export function hasNoTriesLeft({ failures, issueFailures = 0 }: Backoff): boolean {
  return failures >= MOST_TRIES || issueFailures >= MOST_ISSUE_TRIES;
}
