import { sameName } from "../../config/repo-name.ts";
import type { PullView, RepoSnapshot, Snapshot } from "../../model/snapshot.ts";
import type { Hold, Policy } from "../../model/task.ts";
import { parkingPost } from "../../plan/plan-issue.ts";
import { planRevision } from "../../plan/plan-revision.ts";
import { parseFacts } from "../../posts/render-pull-body.ts";
import { markdownToText } from "../../text/parse.ts";
import type { OpenPull, Question } from "./review.ts";

/** A branch that some of ralph's open pull requests go into. */
export interface Base {
  place: RepoSnapshot;
  name: string;
  sha: string;
  /** Oldest first. */
  pulls: PullView[];
}

const CHECKS: Record<string, OpenPull["checks"]> = {
  SUCCESS: "green",
  FAILURE: "red",
  ERROR: "red",
  PENDING: "pending",
  EXPECTED: "pending",
};

/** A question, up to what ralph writes below it. */
const QUESTION =
  /❓ \*\*Question\*\*\n\n(.+?)(?:\n\n(?:\*\*(?:Recommended|Denied commands|Not committed)\*\*|<details>|The work (?:is kept|so far)|Reply with your answer)|$)/s;

export function planBases(place: RepoSnapshot): Base[] {
  const bases = new Map<string, Base>();
  for (const pull of place.pulls.toSorted((a, b) => a.number - b.number)) {
    if (!pull.baseTip) continue;
    const base = bases.get(pull.base) ?? { place, name: pull.base, sha: pull.baseTip.sha, pulls: [] };
    bases.set(pull.base, { ...base, pulls: [...base.pulls, pull] });
  }
  return [...bases.values()];
}

export function planOpenPulls({ place, pulls }: Base, now: number, policy: Policy): OpenPull[] {
  return pulls.map((pull) => {
    const { number, head, title, url, body, checks } = pull;
    return {
      ...{ number, head, title, url },
      verified: parseFacts(body)?.verified === head,
      checks: checks === null ? "none" : (CHECKS[checks] ?? "unreadable"),
      blocker: blockerOf(pull, place, now, policy),
    };
  });
}

function blockerOf(pull: PullView, place: RepoSnapshot, now: number, policy: Policy): string | null {
  const carries = (label: string): boolean => pull.labels.some((it) => sameName(it, label));
  const hasFeedback = planRevision(pull, place, now, policy).some((it) => "feedback" in it && it.feedback.items.length);
  if (hasFeedback || place.openJobs.some(({ issue }) => issue === pull.issue)) return "ralph is still to revise it";
  if (carries(place.labels.needs_decision)) return "waits for your answer";
  if (carries(place.labels.needs_attention)) return "ralph could not finish a revision";
  if (!pull.isDraft) return null;
  return parseFacts(pull.body)?.drafted ? "failed `verify`, and is a draft" : "is a draft";
}

/** The questions behind the holds that wait for an answer. */
export function planQuestions({ repos }: Pick<Snapshot, "repos">, holds: readonly Hold[]): Question[] {
  return holds.flatMap(({ reason, repo, isPrivate, number, title, url }) => {
    const place = reason === "needs-decision" ? repos.find((it) => it.repo.name === repo) : undefined;
    const item = place && [...place.issues, ...place.pulls].find((it) => it.number === number);
    if (!place || !item) return [];
    const post = parkingPost(item, place.viewer)?.post;
    const asked = QUESTION.exec(post?.body ?? "")?.[1];
    const text = markdownToText(asked?.slice(0, 1000) ?? "");
    return [{ repo, isPrivate, number: item.number, title, text, url: (asked ? post?.url : url) ?? item.url }];
  });
}
