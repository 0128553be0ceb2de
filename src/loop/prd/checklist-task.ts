import type { Task } from "../core/task.ts";
import { parseMarkdownPrd } from "./parse-markdown-prd.ts";
import { StoryFile } from "./story-file.ts";

/** A Markdown task file is its own prompt, as in `plain`. If it has flags or boxes, they decide when the work is done. */
export function withChecklist(plain: Task, path: string, copies: string): Task {
  if (!parseMarkdownPrd(plain.prompt(), path)) return plain;
  const file = new StoryFile(path, copies);
  return {
    ...plain,
    note: () =>
      `The prompt is the task file ${path}, and the loop ends when every task in it is done. Unless it says ` +
      `otherwise, do the first open task and no other. Once you have checked it, ${file.prd.howToFinish}. Remove no task.`,
    judge: async (signal) => file.judge(signal?.kind === "complete"),
    verifyFailed: async () => void file.reopenFinished(),
    ownFiles: () => [file.path],
    stories: () => file.shown(),
  };
}
