import { tail } from "../../markdown/plain-text.ts";
import type { Branch } from "../../morning/order/collisions.ts";
import { type Together, verifyTogether } from "../../morning/order/together.ts";
import { mergeCommits } from "../../workspace/merge.ts";
import { describeFailure, tryCommit, type Workshop } from "../job/workshop.ts";

const SEARCH_LIMIT_MS = 30 * 60_000;
const KEPT_OUTPUT = 4000;

/** Runs the repo's `verify` on its base with `order` merged in, in a workspace that is thrown away. Nothing is pushed. */
export function verifyCombined(
  workshop: Workshop,
  base: { name: string; sha: string },
  order: readonly Branch[],
  now: () => number,
): Promise<Together> {
  const verify = async (branches: readonly Branch[]): Promise<string | null> => {
    const start = await combine(workshop, base.sha, branches);
    const checkout = { name: "together", branch: "ralph/together", start, base };
    const failure = await tryCommit(workshop, checkout, workshop.config.verify);
    return failure && `${tail(failure.output.trimEnd(), KEPT_OUTPUT)}\n(${describeFailure(failure)})`.trim();
  };
  return verifyTogether(order, { verify, now, limitMs: SEARCH_LIMIT_MS });
}

async function combine({ mirror, identity }: Workshop, base: string, branches: readonly Branch[]): Promise<string> {
  let ours = base;
  for (const { number, head } of branches) {
    const merge = await mergeCommits(mirror, { ours, theirs: head, message: `Merge #${number}`, identity });
    if (merge.kind === "conflict") throw new Error(`Pull request ${number} does not merge with those before it.`);
    ours = merge.sha;
  }
  return ours;
}
