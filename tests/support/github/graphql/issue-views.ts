import { can } from "../world/access.ts";
import { visibleTo } from "../world/issues.ts";
import { closedByPull } from "../world/mentions.ts";
import type { Comment, Issue, Label, Pull, Repo, TimelineEvent } from "../world/model.ts";
import { countLines, pullCommits, pullFiles, readMergeable } from "../world/pulls.ts";
import { reviewCommentsFor, reviewsFor } from "../world/reviews.ts";
import { isPull, issuesOf, pullsOf, sameName } from "../world/world.ts";
import { commitView, refView, rollupView } from "./git-views.ts";
import { actorView, labelView, postFields } from "./post-views.ts";
import { ForbiddenNull, type Order, ordered, SENT_AS_NULL, type Sight, upper, type View } from "./resolve.ts";
import { reviewViews } from "./review-views.ts";
import { timelineOf } from "./timeline.ts";

export function stateOf(issue: Issue): string {
  return issue.pull?.merge ? "MERGED" : issue.state.toUpperCase();
}

/** `repoView` is passed in because repositories and their issues refer to each other. */
export function issueViews(sight: Sight, repoView: (repo: Repo) => View) {
  const { world, caller } = sight;
  const reviews = reviewViews(sight, issue);
  const visible = (issues: Issue[]) => visibleTo(caller.user, issues);
  const show = (issues: Issue[]) => visible(issues).map((each) => issue(each));

  function issue(item: Issue, labels = item.labels): View {
    return {
      ...postFields(sight, item.repo, item),
      number: item.number,
      title: item.title,
      url: world.issueUrl(item),
      state: stateOf(item),
      closed: item.state === "closed",
      closedAt: item.closedAt,
      locked: item.locked,
      activeLockReason: null,
      assignees: [],
      milestone: null,
      viewerCanUpdate: item.author === caller.user || can(item.repo, caller.user, "write"),
      repository: () => repoView(item.repo),
      labels: ({ orderBy }: { orderBy?: Order }) => ordered(labels, orderBy).map(labelView),
      comments: ({ orderBy }: { orderBy?: Order }) => ordered(item.comments, orderBy).map(comment),
      timelineItems: (args: Parameters<typeof timelineOf>[2]) => timelineOf(sight, item, args, eventDetails),
      ...(isPull(item) ? pullFields(item) : issueFields(item)),
    };
  }

  function issueFields(item: Issue): View {
    const blocking = () => world.repos.flatMap(issuesOf).filter((each) => each.blockedBy.includes(item));
    const blockers = item.blockedBy.filter(({ gone }) => !gone);
    const countOpen = (issues: Issue[]) => issues.filter(({ state }) => state === "open").length;
    const children = item.subIssues.filter(({ gone }) => !gone);
    const completed = children.length - countOpen(children);
    return {
      __typename: "Issue",
      stateReason: ({ enableDuplicate: _deprecated }: View) =>
        upper(item.stateReason === "duplicate" && world.switches.oldSchema ? "not_planned" : item.stateReason),
      duplicateOf: () => show(item.duplicateOf ? [item.duplicateOf] : [])[0],
      isPinned: item.pin !== null,
      blockedBy: () => show(blockers),
      blocking: () => show(blocking()),
      issueDependenciesSummary: {
        ...{ blockedBy: countOpen(blockers), totalBlockedBy: blockers.length },
        ...{ blocking: () => countOpen(blocking()), totalBlocking: () => blocking().length },
      },
      parent: () => show(item.parent ? [item.parent] : [])[0],
      subIssues: () => show(children),
      subIssuesSummary: {
        total: children.length,
        completed,
        percentCompleted: Math.round((100 * completed) / (children.length || 1)),
      },
      closedByPullRequestsReferences: ({ includeClosedPrs }: View) => {
        const pulls = world.repos.flatMap(pullsOf).filter((each) => includeClosedPrs || stateOf(each) !== "CLOSED");
        return show(pulls.filter((each) => closedByPull(world, each).includes(item)));
      },
    };
  }

  function pullFields(item: Pull): View {
    const { pull, repo } = item;
    const { autoMerge, merge, queueEntry } = pull;
    const mergeability = (yes: string, no: string) =>
      ({ true: yes, false: no, null: "UNKNOWN" })[`${readMergeable(world, item)}`];
    return {
      __typename: "PullRequest",
      permalink: world.issueUrl(item),
      isDraft: pull.draft,
      merged: merge !== null,
      mergedAt: merge?.at,
      mergedBy: () => actorView(sight, merge?.by),
      mergeCommit: () => merge && commitView(sight, repo, merge.sha),
      mergeable: () => mergeability("MERGEABLE", "CONFLICTING"),
      mergeStateStatus: () => mergeability("CLEAN", "DIRTY"),
      autoMergeRequest: () =>
        autoMerge && {
          ...{ enabledAt: autoMerge.at, enabledBy: actorView(sight, autoMerge.by.user) },
          mergeMethod: upper(autoMerge.method),
        },
      isInMergeQueue: queueEntry !== null,
      mergeQueueEntry: queueEntry && { id: queueEntry.nodeId, enqueuedAt: queueEntry.at, state: "QUEUED" },
      ...{ reviewDecision: null, reviewRequests: [] },
      ...{ headRefName: pull.headRef, headRefOid: pull.headSha, baseRefName: pull.baseRef, baseRefOid: pull.baseSha },
      headRef: () => refView(sight, pull.headRepo, `refs/heads/${pull.headRef}`),
      baseRef: () => refView(sight, repo, `refs/heads/${pull.baseRef}`),
      headRepository: () => (can(pull.headRepo, caller.user, "read") ? repoView(pull.headRepo) : null),
      headRepositoryOwner: () => actorView(sight, pull.headRepo.owner),
      baseRepository: () => repoView(repo),
      isCrossRepository: pull.headRepo !== repo,
      statusCheckRollup: () => rollupView(sight, repo, pull.headSha),
      closingIssuesReferences: () => show(closedByPull(world, item)),
      ...changeFields(item),
      ...reviewFields(item),
    };
  }

  function changeFields(item: Pull): View {
    return {
      additions: () => countLines(item, "additions"),
      deletions: () => countLines(item, "deletions"),
      changedFiles: () => pullFiles(item).length,
      files: () =>
        pullFiles(item).map((file) => ({
          ...file,
          changeType: file.status === "removed" ? "DELETED" : upper(file.status),
        })),
      commits: () =>
        pullCommits(item).map((each) => ({
          id: `PURC_${each.sha}`,
          commit: commitView(sight, item.repo, each.sha),
        })),
    };
  }

  function reviewFields(item: Pull): View {
    const submitted = reviewsFor(undefined, item);
    return {
      totalCommentsCount:
        item.comments.length + reviewCommentsFor(undefined, item).length + submitted.filter(({ body }) => body).length,
      reviews: ({ states, author }: { states?: string[]; author?: string }) =>
        reviewsFor(caller.user, item)
          .filter(
            (each) => (!states || states.includes(each.state)) && (!author || sameName(each.author.login, author)),
          )
          .map(reviews.review),
      reviewThreads: () => reviews.threadsOn(item),
    };
  }

  function comment(item: Comment): View {
    return {
      __typename: "IssueComment",
      ...postFields(sight, item.issue.repo, item),
      url: `${world.issueUrl(item.issue)}#issuecomment-${item.id}`,
      issue: () => ({ ...issue(item.issue), ...issueFields(item.issue), state: upper(item.issue.state) }),
      pullRequest: () => item.issue.pull && issue(item.issue),
      repository: () => repoView(item.issue.repo),
    };
  }

  function eventLabel(type: string, label: Label): View {
    if (label.repo.labels.includes(label)) return labelView(label);
    if (world.switches.deletedLabels === "null-label") return { ...labelView(label), [SENT_AS_NULL]: true };
    throw new ForbiddenNull(`Cannot return null for non-nullable field ${type}.label`);
  }

  function eventDetails(item: Issue, event: TimelineEvent): View {
    const commit = (sha: string) => commitView(sight, item.repo, sha);
    switch (event.type) {
      case "IssueComment":
        return comment(event.comment);
      case "PullRequestReview":
        return reviews.review(event.review);
      case "LabeledEvent":
      case "UnlabeledEvent":
        return { label: () => eventLabel(event.type, event.label) };
      case "RenamedTitleEvent":
        return { previousTitle: event.previousTitle, currentTitle: event.currentTitle };
      case "ClosedEvent": {
        const { closer, duplicateOf, reason } = event;
        return {
          stateReason: upper(reason),
          closer: () => closer && (typeof closer === "string" ? commit(closer) : show([closer])[0]),
          duplicateOf: () => duplicateOf && show([duplicateOf])[0],
        };
      }
      case "CrossReferencedEvent": {
        const { source } = event;
        return {
          ...{ source: () => issue(source), target: () => issue(item), referencedAt: event.createdAt },
          isCrossRepository: source.repo !== item.repo,
          willCloseTarget: () =>
            isPull(source) && source.state === "open" && closedByPull(world, source).includes(item),
        };
      }
      case "MergedEvent":
        return { commit: commit(event.sha), mergeRefName: event.branch };
      case "HeadRefForcePushedEvent":
        return { beforeCommit: commit(event.before), afterCommit: commit(event.after) };
      default:
        return {};
    }
  }

  return { issue, comment, reviews };
}
