// The two things that ralph does about a stack with no job. Each step is safe to repeat.

import { createComment } from "../github/comments.ts";
import { closePull } from "../github/pull-writes.ts";
import { readPullsByNumber } from "../github/stack-pulls.ts";
import { notedEvent } from "../model/event.ts";
import { containedRound } from "../model/feedback.ts";
import { wasMergedWith } from "../model/stack.ts";
import type { Task } from "../model/task.ts";
import { githubOf, type RunContext } from "../observe/context.ts";
import { forgetEndedPulls } from "../observe/stacks.ts";
import { containedKey } from "../plan/plan-lowers.ts";
import { findPost, type PostKey, renderPost } from "../posts/post.ts";
import { renderContained, renderMergedEarly, renderReplaced } from "../posts/render-stack.ts";
import { saveEvent } from "../store/events.ts";
import { ensureIssueComment } from "./issue-comment.ts";

/** Closes a pull request that holds dropped commits, so that its issue starts on a new branch. ralph never rewrites the old one. */
export async function replacePull(task: Extract<Task, { kind: "replace" }>, run: RunContext): Promise<void> {
  const { repo, issue, pull } = task;
  const github = githubOf(run, repo);
  // Comment first. Its key is what tells this closing from the owner's, which would hold the issue.
  const key = { key: `replaces/${pull.number}`, replaces: pull.number };
  await ensureIssueComment(github, repo, issue, key, renderReplaced(pull.number));
  await closePull(github, repo.name, pull.number);
}

/** Says which pull requests reached the base inside one that was merged before them: on each that is open, and on that one. */
export async function reportContained(task: Extract<Task, { kind: "contained" }>, run: RunContext): Promise<void> {
  const { repo, upper, lowers } = task;
  const github = githubOf(run, repo);
  const ensureComment = async (number: number, key: PostKey, markdown: string): Promise<void> => {
    const find = async (): Promise<object | undefined> => {
      const [pull] = await readPullsByNumber(github, repo.name, [number]);
      return findPost(pull?.comments ?? [], key.key, repo.viewer);
    };
    const create = (): Promise<object> => createComment(github, repo.name, number, renderPost(key, markdown));
    if (!(await find())) await github.createOnce(create, find);
  };
  const key = containedKey(upper.number);
  for (const pull of repo.pulls.filter(({ number }) => lowers.includes(number))) {
    const isWhole = wasMergedWith(upper, pull);
    const settles = isWhole ? [containedRound(pull.head)] : [];
    await ensureComment(pull.number, { key, settles }, renderContained(upper, pull.issue, isWhole));
  }
  const event = notedEvent(repo, task, renderMergedEarly(upper, lowers, repo.name));
  saveEvent(run.store, { key: `${repo.id}/${key}`, at: run.now(), event });
  // This comment comes last: until it is there, the task is planned again.
  await ensureComment(upper.number, { key }, `📝 ${renderMergedEarly(upper, lowers)}`);
  forgetEndedPulls(run.store, repo.id);
}
