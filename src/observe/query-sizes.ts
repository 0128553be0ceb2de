import * as z from "zod";
import type { GitHub } from "../github/client.ts";
import { type Store, StoredRecord } from "../store/records.ts";
import { hasElapsed } from "../system/clock.ts";

/** After this long, a query that had to be halved is tried at twice its size. */
const GROW_AFTER_MS = 60 * 60_000;

/** By where the token came from, and the kind of query: how often it is halved, and since when. */
const storedHalvings = new StoredRecord("halvings", "cache", z.object({ times: z.number(), since: z.number() }));

/** Has a connection start with the query sizes that last worked. Call the result to store those that it ended with. */
export function loadQuerySizes(
  store: Store,
  { github, source }: { github: GitHub; source: string },
  now: number,
): () => void {
  const records = storedHalvings.of(source);
  const known = records.list(store);
  const isDue = (since: number): boolean => hasElapsed(GROW_AFTER_MS, since, now);
  for (const [kind, { times, since }] of known) github.halvings.set(kind, isDue(since) ? times - 1 : times);
  return () => {
    for (const [kind, times] of github.halvings) {
      const before = known.get(kind);
      if (times === (before?.times ?? 0) && !(before && isDue(before.since))) continue;
      records.of(kind).write(store, times > 0 ? { times, since: now } : null);
    }
  };
}
