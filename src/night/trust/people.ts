import type { Issue } from "../../github/issues.ts";
import type { Pull } from "../../github/pulls.ts";
import type { Comment, Login } from "../../github/shapes.ts";
import { lastLabelled } from "./filter.ts";

/** Everyone whose word the plan or the prompt for this issue could depend on. */
export function peopleInIssue(issue: Issue, readyLabel: string): Login[] {
  const index = Math.max(0, lastLabelled(issue, readyLabel));
  const [approval, ...later] = issue.events.slice(index);
  return [
    approval?.actor ?? null,
    ...later.filter(({ kind }) => kind === "renamed").map(({ actor }) => actor),
    ...issue.edits.filter(({ at }) => at >= (approval?.at ?? 0)).map(({ editor }) => editor),
    ...issue.comments.flatMap(({ author, editor }) => [author, editor]),
  ];
}

export function peopleInPull(pull: Pull): Login[] {
  return writtenOn(pull).flatMap(({ author, editor }) => [author, editor]);
}

/** All that was written on a pull request, in all three places. */
export function writtenOn(pull: Pull): Comment[] {
  return [...pull.comments, ...pull.reviews, ...pull.threads.flatMap(({ comments }) => comments)];
}
