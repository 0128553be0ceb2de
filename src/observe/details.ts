import * as z from "zod";
import type { LabelNames } from "../config/config.ts";
import type { GitHub } from "../github/client.ts";
import { type Issue, issueSchema, readIssues } from "../github/issues.ts";
import type { NodeFailure } from "../github/paging.ts";
import type { Listed } from "../github/poll.ts";
import { type Pull, pullSchema, readPulls } from "../github/pulls.ts";
import { issueOfBranch } from "../model/branch-names.ts";
import { hasRalphPrefix } from "../model/choices.ts";
import { hasLabel, lastChange } from "../model/labels.ts";
import { type Store, StoredRecord } from "../store/records.ts";
import { hasElapsed } from "../system/clock.ts";
import type { RepoListing } from "./poll-repos.ts";

/** GitHub's times are whole seconds, so a copy is final only if it was read this long after its version appeared. */
const SETTLED_MS = 2000;
/** Some changes, such as reopening a thread, do not show in the version. */
const OLDEST_MS = 60 * 60_000;
/** A label's event can reach the timeline late, with no new version. While one is missing, this replaces both times above. */
const LATE_EVENT_MS = 5 * 60_000;

/** By repo id and node id. */
const cachedDetails = new StoredRecord(
  "details",
  "cache",
  z.object({
    version: z.string(),
    firstSeenAt: z.number(),
    readAt: z.number(),
    item: z.union([issueSchema, pullSchema]),
  }),
);

export interface Details {
  /** Issues and pull requests by id. */
  items: ReadonlyMap<string, Issue | Pull>;
  failures: NodeFailure[];
}

/** The details of all that the listings name. Only what has changed is asked for. */
export async function loadDetails(
  github: GitHub,
  store: Store,
  listings: readonly RepoListing[],
  now: number,
): Promise<Details> {
  const details = new Map<string, Issue | Pull>();
  const stale = new Map<string, { repoId: string; version: string; firstSeenAt: number; isPull: boolean }>();
  const gone: [repoId: string, id: string][] = [];
  for (const listing of listings) {
    const cache = cachedDetails.of(listing.id).list(store);
    for (const { id, version, isPull } of versionsOf(listing)) {
      const cached = cache.get(id)?.version === version ? cache.get(id) : undefined;
      cache.delete(id);
      if (cached && isCurrent(cached, listing.labels, now)) details.set(id, cached.item);
      else
        stale.set(id, { repoId: listing.id, version, firstSeenAt: Math.min(cached?.firstSeenAt ?? now, now), isPull });
    }
    for (const id of cache.keys()) gone.push([listing.id, id]);
  }
  const idsOf = (pulls: boolean): string[] => [...stale].filter(([, { isPull }]) => isPull === pulls).map(([id]) => id);
  const [issues, pulls] = [await readIssues(github, idsOf(false)), await readPulls(github, idsOf(true))];
  store.transaction(() => {
    for (const ids of gone) cachedDetails.of(...ids).write(store, null);
    for (const item of [...issues.items, ...pulls.items]) {
      const { repoId = "", version = "", firstSeenAt = now } = stale.get(item.id) ?? {};
      cachedDetails.of(repoId, item.id).write(store, { version, firstSeenAt, readAt: now, item });
      details.set(item.id, item);
    }
  })();
  return { items: details, failures: [...issues.failures, ...pulls.failures] };
}

function isCurrent(
  { item, firstSeenAt, readAt }: { item: Issue | Pull; firstSeenAt: number; readAt: number },
  labels: LabelNames,
  now: number,
): boolean {
  const lacksEvent = [...Object.values(labels), ...item.labels.filter(hasRalphPrefix)].some(
    (name) => hasLabel(item, name) && lastChange(item, name)?.kind !== "labeled",
  );
  const [settledMs, oldestMs] = lacksEvent ? [LATE_EVENT_MS, LATE_EVENT_MS] : [SETTLED_MS, OLDEST_MS];
  return readAt - firstSeenAt >= settledMs && !hasElapsed(oldestMs, readAt, now);
}

/** After a direct read, so that the next poll does not go back to an older copy. */
export function forgetDetails(store: Store, repoId: string, ids: readonly string[]): void {
  for (const id of ids) cachedDetails.of(repoId, id).write(store, null);
}

function versionsOf({ issues, pulls }: RepoListing): (Listed & { isPull: boolean })[] {
  // The end of an issue's pull request changes nothing on the issue itself.
  const openPulls = new Map(pulls.map((pull) => [issueOfBranch(pull.branch), pull.number]));
  return [
    ...issues.map((issue) => ({
      ...issue,
      version: `${issue.version} ${openPulls.get(issue.number) ?? ""}`,
      isPull: false,
    })),
    ...pulls.map((pull) => ({ ...pull, isPull: true })),
  ];
}
