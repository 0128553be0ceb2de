import { promptTask } from "./prompt-task.ts";
import type { Task, TaskSource } from "./task.ts";

/** The kind of task that `source` is. `signal` is the text that means "complete". It changes nothing on disk. */
export async function chooseTask(source: TaskSource, _options: { signal: string }): Promise<Task> {
  return promptTask(source);
}
