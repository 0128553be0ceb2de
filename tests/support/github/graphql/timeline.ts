import { visibleTo } from "../world/issues.ts";
import type { Issue, TimelineEvent } from "../world/model.ts";
import { unimplemented } from "../world/refusal.ts";
import { actorView } from "./post-views.ts";
import type { Sight, View } from "./resolve.ts";

const KEPT = `LABELED_EVENT UNLABELED_EVENT RENAMED_TITLE_EVENT CLOSED_EVENT REOPENED_EVENT CROSS_REFERENCED_EVENT
  MERGED_EVENT HEAD_REF_FORCE_PUSHED_EVENT READY_FOR_REVIEW_EVENT CONVERT_TO_DRAFT_EVENT ISSUE_COMMENT
  PULL_REQUEST_REVIEW AUTO_MERGE_ENABLED_EVENT AUTO_SQUASH_ENABLED_EVENT AUTO_REBASE_ENABLED_EVENT
  AUTO_MERGE_DISABLED_EVENT ADDED_TO_MERGE_QUEUE_EVENT REMOVED_FROM_MERGE_QUEUE_EVENT`.split(/\s+/);

/** As on GitHub, `totalCount` ignores the filters; `filteredCount` heeds them. */
export function timelineOf(
  sight: Sight,
  issue: Issue,
  { itemTypes, since }: { itemTypes?: string[]; since?: string },
  details: (issue: Issue, event: TimelineEvent) => View,
): View {
  const unknown = itemTypes?.find((type) => !KEPT.includes(type));
  if (unknown) unimplemented(`the timeline item ${unknown}`);
  const all = (issue.shownTimeline ?? issue.timeline).filter(
    (event) => event.type !== "CrossReferencedEvent" || visibleTo(sight.caller.user, [event.source]).length > 0,
  );
  const items = all
    .filter(({ type }) => !itemTypes || itemTypes.includes(type.replace(/\B[A-Z]/g, "_$&").toUpperCase()))
    .filter(({ createdAt }) => !since || Date.parse(createdAt) >= Date.parse(since))
    .map((event) => ({
      ...{ __typename: event.type, id: event.nodeId, createdAt: event.createdAt, actor: actorView(sight, event.actor) },
      ...details(issue, event),
    }));
  return {
    items,
    totalCount: all.length,
    filteredCount: items.length,
    updatedAt: all.at(-1)?.createdAt ?? issue.createdAt,
  };
}
