// Remembers for `ralph stats` in which group the owner was first shown each pull request.
import * as z from "zod";
import type { RepoSnapshot } from "../../model/snapshot.ts";
import { parseKey } from "../../posts/post.ts";
import type { StoredEvent } from "../../store/events.ts";
import { type Store, StoredRecord } from "../../store/records.ts";
import type { Review } from "../merge-order/review.ts";
import { type FirstGroup, firstGroupSchema, planFirstGroup } from "./plan-first-group.ts";

/** By repo id and pull request number. */
const records = new StoredRecord("first-group", "cache", z.object({ first: firstGroupSchema.nullable() }));

/**
 * Starts a record for each pull request whose opening is among `events`, which no digest has reported yet. Any other
 * pull request without a record was shown by an older ralph or before the database was lost, so its first group is unknown.
 */
export function ensureGroupRecords(store: Store, repos: readonly RepoSnapshot[], events: readonly StoredEvent[]): void {
  // The id of the job that opened a pull request is the key of both its body and its event.
  const jobIds = new Set(events.map(({ key }) => key));
  for (const { id, pulls, viewer } of repos) {
    for (const pull of pulls.filter((it) => jobIds.has(parseKey(it, viewer)?.key ?? ""))) {
      const record = records.of(id, pull.number);
      if (!record.read(store)) record.write(store, { first: null });
    }
  }
}

/** To be called once the digest that covers `repos` shows `review`. */
export function saveFirstGroups(store: Store, repos: readonly RepoSnapshot[], review: Review): void {
  for (const { id, name, pulls } of repos) {
    const items = review.repos.filter(({ repo }) => repo === name).flatMap((plan) => plan.items);
    for (const { number, mergeable } of pulls) {
      const record = records.of(id, number);
      const [known, item] = [record.read(store), items.find((it) => it.number === number)];
      if (known && item) record.write(store, { first: planFirstGroup(known.first, { ...item, mergeable }) });
    }
  }
}

export function readFirstGroup(store: Store | null, repoId: string, pull: number): FirstGroup | null {
  return (store && records.of(repoId, pull).read(store)?.first) ?? null;
}
