import type { Issue } from "../github/issues.ts";
import type { Login } from "../github/shapes.ts";
import type { RepoRef } from "../model/snapshot.ts";
import { lastLabelled } from "../model/trust.ts";
import { isOwnLogin } from "../model/viewer.ts";
import { parseKey } from "./post.ts";

/** Whoever applied `ready`, and so waits for the result. On a part of a split ralph did, for the parent's approver. */
export function approverOf(issue: Issue | null, { labels, viewer }: Pick<RepoRef, "labels" | "viewer">): Login {
  if (!issue) return null;
  const labeller = issue.events[lastLabelled(issue, labels.ready)]?.actor ?? null;
  return isOwnLogin(labeller, viewer) ? (parseKey(issue, viewer)?.approver ?? labeller) : labeller;
}
