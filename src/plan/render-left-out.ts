import type { Task } from "../model/task.ts";
import {
  displayLogin,
  isAdmitted,
  isBot,
  isCopilot,
  isTrusted,
  type Trust,
  visibleOf,
  type Written,
  writtenOn,
} from "../model/trust.ts";
import type { Viewer } from "../model/viewer.ts";
import { isOwnPost } from "../posts/post.ts";
import { count, renderSome } from "../text/plain-text.ts";
import { isCutShort } from "../text/visible-text.ts";
import { planItemSources, planSources, withoutSources } from "./plan-sources.ts";

const UNREAD = "too much Markdown to parse; put logs and data in a code fence";

/** Names what the filter keeps from the agent, without repeating any of it. */
export function renderLeftOut(
  issue: Pick<Written, "body" | "visible"> | null,
  comments: readonly Written[],
  trust: Trust,
  viewer: Viewer,
): string[] {
  const minimized = comments.filter(({ isMinimized }) => isMinimized);
  // Inline comments come in a review, whose own body is often empty.
  const others = comments.filter((it) => it.body !== "" && !isOwnPost(it, viewer) && !it.isMinimized);
  // Copilot's findings are let in by another way.
  const refused = others
    .filter((comment) => !isAdmitted(comment, trust) && !isCopilot(comment.author))
    .map(({ author, editor }) => displayLogin(isTrusted(author, trust) ? editor : author));

  const losses = others.filter((comment) => isAdmitted(comment, trust)).map(lossIn);
  const [hiding, cut] = [losses.filter((it) => it === "hidden"), losses.filter((it) => it === "cut")];
  const inIssue = issue && lossIn(issue);
  return [
    renderRefused(
      refused.filter((name) => !isBot(name)),
      "no write access",
    ),
    renderRefused(refused.filter(isBot), "not listed under `trust`"),
    minimized.length > 0 && count(minimized.length, "hidden comment"),
    inIssue === "hidden" && "hidden text in the issue",
    inIssue === "cut" && `the end of the issue (${UNREAD})`,
    hiding.length > 0 && `hidden text in ${count(hiding.length, "comment")}`,
    cut.length > 0 && `the end of ${count(cut.length, "comment")} (${UNREAD})`,
  ].filter((line) => line !== false);
}

/** `writers` has a name for each comment. */
function renderRefused(writers: readonly string[], why: string): string | false {
  const people = renderSome([...new Set(writers)]);
  return writers.length > 0 && `${count(writers.length, "comment")} by ${people} (${why})`;
}

/** A picture's alt text and size are dropped too, as is the key in an issue that ralph filed. Neither is worth the owner's attention. */
function lossIn(written: Pick<Written, "body" | "visible">): "hidden" | "cut" | null {
  const visible = visibleOf(written);
  if (isCutShort(visible)) return "cut";
  const essence = (it: string): string =>
    it.replace(/!\[[^\]\n]{0,40}\]|<img\b[^>]{0,300}>|<!-- ralph[ :][^>]{0,500}>|\s/g, "");
  return essence(visible) === essence(written.body) ? null : "hidden";
}

export function renderTaskLeftOut(task: Task): string[] {
  const { trust, viewer } = task.repo;
  if (task.kind === "implement") {
    const { issue } = task;
    return renderLeftOut(
      issue,
      withoutSources(issue.comments, planSources(issue, issue.comments, task.repo)),
      trust,
      viewer,
    );
  }
  if (task.kind !== "revise") return [];
  const sources = planItemSources(task.pull, task.feedback.items, task.repo);
  return renderLeftOut(null, withoutSources(writtenOn(task.pull), sources), trust, viewer);
}
