import { basename, join } from "node:path";
import { type Host, loopFolders } from "./core/options.ts";
import { promptTask } from "./core/prompt-task.ts";
import type { Task, TaskSource } from "./core/task.ts";
import { isJsonFile } from "./prd/parse-prd.ts";
import { PrdTask, withChecklist } from "./prd/prd-task.ts";
import { StoryFile } from "./prd/story-file.ts";

const MAY_HOLD_STORIES = /\[\s*\S?\s*\]|\[\s*passes\s*:/i;

/** The kind of task that `source` is. `signal` is the text that means "complete". It changes nothing on disk. */
export async function chooseTask(
  source: TaskSource,
  signal: string,
  { cwd, env, clock }: Pick<Host, "cwd" | "env" | "clock">,
): Promise<Task> {
  if (source.kind === "text") return promptTask(source);
  const copies = join(loopFolders(env).root, "prd");
  if (isJsonFile(source.path))
    return new PrdTask(new StoryFile(source.path, copies), { signal, startedIn: cwd, now: clock.now });
  const plain = promptTask(source);
  // The boxes in a PROMPT.md are a routine for every iteration, and are never ticked.
  const isTaskFile =
    /\.(md|markdown|txt)$/i.test(source.path) && !/^prompt([._-].*)?\.\w+$/i.test(basename(source.path));
  if (!isTaskFile || !MAY_HOLD_STORIES.test(plain.prompt())) return plain;
  return withChecklist(plain, source.path, copies);
}
