/** A request that failed. `status` is 0 when no whole answer arrived. */
export class GitHubError extends Error {
  readonly status: number;

  constructor(message: string, status: number, cause?: unknown) {
    super(message, { cause });
    this.name = "GitHubError";
    this.status = status;
  }
}

/** A rate limit that lasts too long to wait for. Nothing should be sent before `until`. */
export class RateLimitError extends GitHubError {
  readonly until: number;

  constructor(until: number) {
    super(`GitHub's rate limit is used up until ${new Date(until).toISOString()}.`, 429);
    this.until = until;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is GitHubError {
  return error instanceof GitHubError && statuses.includes(error.status);
}

/** The request may have been carried out all the same. */
export function isUncertain(error: unknown): boolean {
  return error instanceof GitHubError && (error.status === 0 || error.status >= 500);
}

/** A failure of one request, as opposed to a rate limit or a refused token, which every other request would meet too. */
export function isIsolatedFailure(error: unknown): error is GitHubError {
  return error instanceof GitHubError && !(error instanceof RateLimitError) && error.status !== 401;
}

/** For a request that the work can do without. */
export async function bestEffort<T>(request: Promise<T>): Promise<T | null> {
  try {
    return await request;
  } catch (error) {
    if (isIsolatedFailure(error)) return null;
    throw error;
  }
}
