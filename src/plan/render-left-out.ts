import type { Task } from "../model/task.ts";
import {
  admit,
  displayLogin,
  isBot,
  isCopilot,
  isTrusted,
  type Trust,
  type Written,
  writtenOn,
} from "../model/trust.ts";
import type { Viewer } from "../model/viewer.ts";
import { isOwnPost } from "../posts/post.ts";
import { count, renderSome } from "../text/plain-text.ts";
import { visibleText } from "../text/visible-text.ts";
import { planItemSources, planSources, withoutSources } from "./plan-sources.ts";

/** Names what the filter keeps from the agent, without repeating any of it. */
export function renderLeftOut(
  body: string | null,
  comments: readonly Written[],
  trust: Trust,
  viewer: Viewer,
): string[] {
  const minimized = comments.filter(({ isMinimized }) => isMinimized);
  // Inline comments come in a review, whose own body is often empty.
  const others = comments.filter((it) => it.body !== "" && !isOwnPost(it, viewer) && !it.isMinimized);
  // Copilot's findings are let in by another way.
  const refused = others
    .filter((comment) => admit(comment, trust) === null && !isCopilot(comment.author))
    .map(({ author, editor }) => displayLogin(isTrusted(author, trust) ? editor : author));

  const hiding = others.filter((comment) => admit(comment, trust) !== null && hidesSomething(comment.body));
  return [
    renderRefused(
      refused.filter((name) => !isBot(name)),
      "no write access",
    ),
    renderRefused(refused.filter(isBot), "not listed under `trust`"),
    minimized.length > 0 && count(minimized.length, "hidden comment"),
    body !== null && hidesSomething(body) && "hidden text in the issue",
    hiding.length > 0 && `hidden text in ${count(hiding.length, "comment")}`,
  ].filter((line) => line !== false);
}

/** `writers` has a name for each comment. */
function renderRefused(writers: readonly string[], why: string): string | false {
  const people = renderSome([...new Set(writers)]);
  return writers.length > 0 && `${count(writers.length, "comment")} by ${people} (${why})`;
}

/** A picture's alt text and size are dropped too, but are not worth the owner's attention. */
function hidesSomething(text: string): boolean {
  const essence = (it: string): string => it.replace(/!\[[^\]\n]{0,40}\]|<img\b[^>]{0,300}>|\s/g, "");
  return essence(visibleText(text)) !== essence(text);
}

export function renderTaskLeftOut(task: Task): string[] {
  const { trust, viewer } = task.repo;
  if (task.kind === "implement") {
    const { body, comments } = task.issue;
    return renderLeftOut(body, withoutSources(comments, planSources(task.issue, comments, task.repo)), trust, viewer);
  }
  if (task.kind !== "revise") return [];
  const sources = planItemSources(task.pull, task.feedback.items, task.repo);
  return renderLeftOut(null, withoutSources(writtenOn(task.pull), sources), trust, viewer);
}
