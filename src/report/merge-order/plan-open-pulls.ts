import type { CiState } from "../../model/feedback.ts";
import type { Hold } from "../../model/hold.ts";
import { hasLabel } from "../../model/labels.ts";
import type { MergeTarget } from "../../model/merge-target.ts";
import type { PullView, RepoSnapshot, Snapshot } from "../../model/snapshot.ts";
import { numbersOf } from "../../model/stack.ts";
import { containedHold, hasChangedLowers, listOpenLowers, lostLowerHold } from "../../plan/plan-lowers.ts";
import { NO_RESULT_WORDS } from "../../plan/plan-no-result.ts";
import { planRevision } from "../../plan/plan-revision.ts";
import type { PlanPolicy } from "../../plan/plan-window.ts";
import { parseFacts } from "../../posts/facts.ts";
import { parkingPost, parseQuestion } from "../../posts/post.ts";
import { parseStack } from "../../posts/stack-note.ts";
import { markdownToText } from "../../text/parse.ts";
import { planEvidence } from "./plan-evidence.ts";
import { CI_NOT_RUN } from "./plan-review.ts";
import type { OpenPull, Question } from "./review.ts";

const BY_STATE: Record<Exclude<CiState["kind"], "summary-only">, OpenPull["checks"]> = {
  passed: "green",
  running: "pending",
  "not-started-yet": "pending",
  none: "none",
  "no-result": "not-run",
  unreadable: "unreadable",
  "failed-waiting": "red",
  failed: "red",
  "base-fails": "red",
  "base-mended": "red",
};

const BY_SUMMARY: Record<string, OpenPull["checks"]> = {
  SUCCESS: "green",
  FAILURE: "red",
  ERROR: "red",
  PENDING: "pending",
  EXPECTED: "pending",
};

export function planOpenPulls({ repo, pulls }: MergeTarget, now: number, policy: PlanPolicy): OpenPull[] {
  return pulls.map((pull) => {
    const { number, head, title, url, body } = pull;
    const [checks, below] = [checksOf(pull), numbersOf(listOpenLowers(pull, repo))];
    const { doubts, ...evidence } = planEvidence(parseFacts(body), head, checks);
    return {
      number,
      head,
      title,
      url,
      ...evidence,
      checks,
      whyPending: whyPending(pull),
      doubts: [...doubts, ...doubtsOf(pull)],
      ...(below.length > 0 && { below }),
      ...(hasChangedLowers(pull, repo) && { isBehind: true }),
      conflicts: pull.mergeable === "CONFLICTING",
      blocker: blockerOf(pull, repo, now, policy),
    };
  });
}

function checksOf({ ci, checks, headLateSince }: PullView): OpenPull["checks"] {
  if (headLateSince !== null) return "pending";
  if (ci.kind !== "summary-only") return BY_STATE[ci.kind];
  return checks === null ? "none" : (BY_SUMMARY[checks] ?? "unreadable");
}

function whyPending({ ci, headLateSince }: PullView): string | undefined {
  if (headLateSince !== null) return "GitHub does not show the last push yet";
  return ci.kind === "not-started-yet" ? "CI has not started yet" : undefined;
}

function doubtsOf({ ci, mergeable, headLateSince, holdsRemovedCommits }: PullView): string[] {
  if (headLateSince !== null) return [];
  return [
    ci.kind === "none" && ci.isExpected && CI_NOT_RUN,
    ci.kind === "no-result" && `CI ${NO_RESULT_WORDS[ci.cause].what}`,
    mergeable === "UNKNOWN" && "GitHub has not said whether it conflicts",
    holdsRemovedCommits === null && "its history could not be compared with the base's",
  ].filter((it) => it !== false);
}

function blockerOf(pull: PullView, repo: RepoSnapshot, now: number, policy: PlanPolicy): string | null {
  if (pull.holdsRemovedCommits) return "would bring back commits that were removed from the base";
  if (containedHold(pull, repo)) return "is in the base already, and can be closed";
  if (lostLowerHold(pull, repo)) return "holds commits that you dropped from a pull request below it";
  const hasFeedback = planRevision(pull, repo, now, policy).some((it) => "feedback" in it && it.feedback.items.length);
  if (hasFeedback || repo.openJobs.some(({ spec }) => spec.issue === pull.issue)) return "ralph is still to revise it";
  if (hasLabel(pull, repo.labels.needs_decision)) return "waits for your answer";
  if (hasLabel(pull, repo.labels.needs_attention)) return "ralph could not finish a revision";
  if (hasChangedLowers(pull, repo)) return "ralph is still to bring it up to date with the pull requests below it";
  if (!pull.isDraft) return null;
  if (parseFacts(pull.body)?.drafted) return "failed `verify`, and is a draft";
  // ralph takes a stacked one out of draft when its turn comes.
  return parseStack(pull.body) ? null : "is a draft";
}

/** The questions behind the holds that wait for an answer. */
export function planQuestions({ repos }: Pick<Snapshot, "repos">, holds: readonly Hold[]): Question[] {
  return holds.flatMap((hold) => {
    const repo = hold.reason === "needs-decision" ? repos.find(({ name }) => name === hold.repo) : undefined;
    const item = repo && [...repo.issues, ...repo.pulls].find(({ number }) => number === hold.number);
    if (!repo || !item) return [];
    const parking = parkingPost(item, repo.viewer);
    const asked = parking && parseQuestion(parking.post, parking.key);
    const url = (asked ? parking.post.url : hold.url) ?? item.url;
    return [
      {
        repo: repo.name,
        isPrivate: repo.isPrivate,
        number: item.number,
        title: hold.title,
        text: markdownToText(asked ?? ""),
        ...(parking?.key.recommendation && { recommendation: markdownToText(parking.key.recommendation) }),
        url,
      },
    ];
  });
}
