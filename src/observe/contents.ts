import type { Issue } from "../github/issues.ts";
import type { NodeFailure } from "../github/paging.ts";
import type { PullStatus } from "../github/pull-status.ts";
import type { Pull } from "../github/pulls.ts";
import { issueOfBranch } from "../model/branch-names.ts";
import type { Unreadable } from "../model/snapshot.ts";
import type { Store } from "../store/records.ts";
import { loadDetails } from "./details.ts";
import type { RepoListing } from "./poll-repos.ts";
import { readSettledStatuses } from "./statuses.ts";

/** What was read of all that the listings name, each by id. */
interface Contents {
  details: Map<string, Issue | Pull>;
  statuses: Map<string, PullStatus>;
  failures: Map<string, NodeFailure>;
}

/** One request serves many repos. The details come first, since asking for them has GitHub start on `mergeable`. */
export async function loadContents(store: Store, listings: readonly RepoListing[], now: number): Promise<Contents> {
  const contents: Contents = { details: new Map(), statuses: new Map(), failures: new Map() };
  for (const github of new Set(listings.map((listing) => listing.github))) {
    const served = listings.filter((listing) => listing.github === github);
    const details = await loadDetails(github, store, served, now);
    const ids = served.flatMap(({ pulls }) => pulls.map(({ id }) => id)).filter((id) => details.items.has(id));
    const statuses = await readSettledStatuses(github, ids);
    for (const [id, item] of details.items) contents.details.set(id, item);
    for (const status of statuses.items) contents.statuses.set(status.id, status);
    for (const failure of [...details.failures, ...statuses.failures]) contents.failures.set(failure.id, failure);
  }
  return contents;
}

/** One repo's share. It throws if GitHub answered no request about anything in the repo. */
export function contentsOf(
  { issues, pulls }: RepoListing,
  { details, statuses, failures }: Contents,
): { issues: Issue[]; pulls: Pull[]; unreadable: Unreadable[] } {
  const listed = [
    ...issues.map(({ id, number }) => ({ number, issue: number, failure: failures.get(id) })),
    ...pulls.map(({ id, number, branch }) => ({
      number,
      issue: issueOfBranch(branch) ?? 0,
      failure: failures.get(id),
    })),
  ];
  if (listed[0]?.failure && listed.every(({ failure }) => failure?.wasAnswered === false))
    throw listed[0].failure.error;
  return {
    issues: issues.flatMap(({ id }) => (details.get(id) as Issue | undefined) ?? []),
    pulls: pulls.flatMap(({ id }) => {
      const [pull, status] = [details.get(id) as Pull | undefined, statuses.get(id)];
      return pull && status?.state === "OPEN" ? [{ ...pull, ...status }] : [];
    }),
    unreadable: listed.flatMap(({ failure, ...item }) => (failure ? [{ ...item, error: failure.error.message }] : [])),
  };
}
