import type { GitHub } from "../github/client.ts";
import type { NodeResults } from "../github/paging.ts";
import { isHeadLate, type PullStatus, readPullStatuses } from "../github/pull-status.ts";

const ASK_AGAIN_MS = 1000;

/**
 * The statuses of pull requests, asked for a second time where GitHub is not done. It starts to work out whether a pull
 * request conflicts only when someone asks, and as a rule shows a push within a second.
 */
export async function readSettledStatuses(github: GitHub, ids: readonly string[]): Promise<NodeResults<PullStatus>> {
  const { items, failures } = await readPullStatuses(github, ids);
  const unsettled = items.filter((it) => it.state === "OPEN" && (it.mergeable === "UNKNOWN" || isHeadLate(it)));
  if (unsettled.length === 0) return { items, failures };
  await github.pause(ASK_AGAIN_MS);
  const again = await readPullStatuses(
    github,
    unsettled.map(({ id }) => id),
  );
  return { items: items.map((first) => again.items.find(({ id }) => id === first.id) ?? first), failures };
}
