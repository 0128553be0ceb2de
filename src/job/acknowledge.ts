import type { GitHub } from "../github/client.ts";
import { ensureEyesReaction } from "../github/comments.ts";
import type { NewTask } from "../model/task.ts";

/** Each reaction is a write, and GitHub allows an account 500 of those an hour. */
const MAX_REACTIONS = 10;

/** Puts 👀 on the comments that started a task, to show that they were picked up. Of many, only the latest get one. */
export async function ensureAcknowledged(github: GitHub, task: NewTask): Promise<void> {
  for (const id of commentsOf(task).slice(-MAX_REACTIONS)) await ensureEyesReaction(github, id);
}

function commentsOf(task: NewTask): string[] {
  if (task.kind === "implement") return task.release === "reply" ? [task.trigger] : [];
  return task.feedback.items
    .flatMap(({ comments }) => comments)
    .filter((id) => !id.startsWith("+1:") && !task.pull.handled.has(id));
}
