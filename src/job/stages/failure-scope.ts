import type { Paths } from "../../config/paths.ts";
import { isTransient } from "../../git/remote.ts";
import { GitError } from "../../git/run-git.ts";
import { GitHubError, hasStatus, isIsolatedFailure, isUncertain } from "../../github/errors.ts";
import { explainStorageError } from "../../store/database.ts";
import { describeError } from "../../system/user-error.ts";

/**
 * Whom a failure concerns.
 *
 * - `issue`: only this job. All that nobody foresaw is of this kind.
 * - `outage`: GitHub or the network, for the moment.
 * - `repo`: every job in the repo, before it has cost anything, as when `setup` fails on the base.
 * - `rights`: every job in the repo, but only once its session is paid for, as when the token may not open pull requests.
 * - `run`: the machine or the account, such as a full disk or a rate limit. It ends the run.
 */
export type Scope = "issue" | "outage" | "repo" | "rights" | "run";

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
  if (isUncertain(error) || (error instanceof GitError && isTransient(error.stderr))) return "outage";
  return hasStatus(error, 403) && /not accessible|token needs|SAML/i.test(error.message) ? "rights" : "issue";
}
