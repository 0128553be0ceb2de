import { basename, join } from "node:path";
import type { Host } from "./core/options.ts";
import { loopFolders } from "./core/options.ts";
import { promptTask } from "./core/prompt-task.ts";
import type { Task, TaskSource } from "./core/task.ts";

const MAY_HOLD_STORIES = /\[\s*\S?\s*\]|\[\s*passes\s*:/i;

/** The kind of task that `source` is. `signal` is the text that means "complete". It changes nothing on disk. */
export async function chooseTask(
  source: TaskSource,
  signal: string,
  { cwd, env, clock }: Pick<Host, "cwd" | "env" | "clock">,
): Promise<Task> {
  if (source.kind === "text") return promptTask(source);
  const copies = join(loopFolders(env).root, "prd");
  if (/\.jsonc?$/i.test(source.path)) {
    const [{ StoryFile }, { PrdTask }] = await Promise.all([
      import("./prd/story-file.ts"),
      import("./prd/prd-task.ts"),
    ]);
    return new PrdTask(new StoryFile(source.path, copies), { signal, startedIn: cwd, now: clock.now });
  }
  const plain = promptTask(source);
  // The boxes in a PROMPT.md are a routine for every iteration, and are never ticked.
  const isTaskFile =
    /\.(md|markdown|txt)$/i.test(source.path) && !/^prompt([._-].*)?\.\w+$/i.test(basename(source.path));
  if (!isTaskFile || !MAY_HOLD_STORIES.test(plain.prompt())) return plain;
  return (await import("./prd/checklist-task.ts")).withChecklist(plain, source.path, copies);
}
