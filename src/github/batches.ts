// GitHub gives up on a query that takes too much work, and does not say how much that is. So ralph asks for less until it
// gets an answer, and notes in `GitHub.halvings` how far it had to go.
import type { GitHub } from "./client.ts";
import { type GitHubError, hasStatus, isIsolatedFailure, isUncertain } from "./errors.ts";

/** It takes a page of 100 down to 4. */
const MOST_PAGE_HALVINGS = 5;
/** When this many requests for one item each have failed in a row, it is GitHub that is down. */
const MOST_FAILURES_IN_A_ROW = 3;

/** How to send one query: how often to halve its page sizes, and whether a failure is worth a plain retry. */
export interface QueryOptions {
  halvings: number;
  retry: boolean;
}

/** `kind` names the query, and `size` is the most items that it ever asks about. */
export interface Batching {
  kind: string;
  size: number;
}

export function halved(size: number, times: number): number {
  return Math.ceil(size / 2 ** times);
}

/** A time-out is one of these two, and so is a resource limit. */
function isTooMuch(error: unknown): boolean {
  return hasStatus(error, 502, 504);
}

/** Sends one query, with smaller pages for as long as GitHub gives up on it. */
export async function withSmallerPages<T>(
  github: GitHub,
  kind: string,
  read: (options: QueryOptions) => Promise<T>,
): Promise<T> {
  const key = `pages of ${kind}`;
  for (let halvings = github.halvings.get(key) ?? 0; ; halvings++) {
    const isLast = halvings >= MOST_PAGE_HALVINGS;
    try {
      const result = await read({ halvings, retry: isLast });
      github.halvings.set(key, halvings);
      return result;
    } catch (error) {
      if (isLast || !isUncertain(error)) throw error;
      if (!isTooMuch(error)) return read({ halvings, retry: true });
    }
  }
}

/**
 * Reads `items` in batches, halving one that GitHub gives up on, and the pages of a single item after that.
 * With `failed`, an item that cannot be read gets that result, and the others go on.
 */
export async function inBatches<Item, Result>(
  github: GitHub,
  { kind, size }: Batching,
  items: readonly Item[],
  read: (batch: Item[], options: QueryOptions) => Promise<Result[]>,
  failed?: (item: Item, error: GitHubError) => Result,
): Promise<Result[]> {
  const results: Result[] = [];
  const usual = github.halvings.get(kind) ?? 0;
  let [halvings, done, failuresInARow] = [usual, 0, 0];
  // Whether GitHub gave up on a batch, and whether some item failed even alone. In the second case the size was not at fault.
  let [wasTooMuch, hasCulprit] = [false, false];
  while (done < items.length) {
    const batch = items.slice(done, done + halved(size, halvings));
    try {
      const answer =
        batch.length > 1
          ? read(batch, { halvings: 0, retry: false })
          : withSmallerPages(github, kind, (options) => read(batch, options));
      results.push(...(await answer));
      done += batch.length;
      failuresInARow = 0;
      // Past the item at fault, the batches grow back.
      if (hasCulprit) halvings = Math.max(usual, halvings - 1);
    } catch (error) {
      if (!isIsolatedFailure(error) || (!failed && !isUncertain(error))) throw error;
      if (batch.length > 1) {
        wasTooMuch ||= isTooMuch(error);
        while (halved(size, halvings) > halved(batch.length, 1)) halvings++;
        continue;
      }
      if (!failed) throw error;
      hasCulprit = true;
      const isOutage = isUncertain(error) && ++failuresInARow >= MOST_FAILURES_IN_A_ROW;
      const lost = isOutage ? items.slice(done) : batch;
      results.push(...lost.map((item) => failed(item, error)));
      done += lost.length;
    }
  }
  if (wasTooMuch && !hasCulprit) github.halvings.set(kind, halvings);
  return results;
}
