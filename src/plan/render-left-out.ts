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

/** Names what the filter keeps from the agent, without repeating any of it. */
export function renderLeftOut(
  body: string | null,
  comments: readonly Written[],
  trust: Trust,
  viewer: Viewer,
): string[] {
  const minimized = comments.filter(({ isMinimized }) => isMinimized);
  const others = comments.filter((comment) => !isOwnPost(comment, viewer) && !comment.isMinimized);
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
  if (task.kind === "implement") return renderLeftOut(task.issue.body, task.issue.comments, trust, viewer);
  return task.kind === "revise" ? renderLeftOut(null, writtenOn(task.pull), trust, viewer) : [];
}
