import { hasStatus, RateLimitError } from "../github/errors.ts";
import type { Store } from "../store/database.ts";
import { readRecord, writeRecord } from "../store/records.ts";
import { refusedToken } from "./observe/list-repos.ts";
import { emptyResult, type RunResult } from "./run-result.ts";

const LIMITED_UNTIL = "github-limited-until";

/** Pressing on under a rate limit risks a ban, so its end is remembered across runs. */
export async function withinRateLimit(store: Store, now: number, run: () => Promise<RunResult>): Promise<RunResult> {
  try {
    const until = readRecord<number>(store, LIMITED_UNTIL) ?? 0;
    if (now < until) throw new RateLimitError(until);
    return await run();
  } catch (error) {
    if (hasStatus(error, 401)) throw refusedToken({ source: "the config or the environment" });
    if (!(error instanceof RateLimitError)) throw error;
    writeRecord(store, LIMITED_UNTIL, error.until);
    return emptyResult("rate-limited", error.message, error.until);
  }
}
