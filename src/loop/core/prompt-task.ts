import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename } from "node:path";
import { explainingUnreadable } from "../../system/files.ts";
import { UserError } from "../../system/user-error.ts";
import { decodeText, warnOfBadBytes } from "../../text/encoding.ts";
import type { Task, TaskSource } from "./task.ts";

export const LARGEST_PROMPT = 1_000_000;

/** The same prompt again and again, until the agent signals that it is done. */
export function promptTask(source: TaskSource): Task {
  const prompt =
    source.kind === "file" ? promptReader(source.path) : (): string => checkPrompt(source.text, "The prompt");
  prompt();
  return {
    prompt,
    prepare: async () => warnOfBadBytes(source.kind === "file" ? source.path : "The prompt", prompt()),
    judge: async (signal) => ({ complete: signal?.kind === "complete" }),
    verifyFailed: async () => {},
    isBookkeeping: (path) => /^progress\.(txt|md)$/i.test(basename(path)),
    stories: () => [],
  };
}

/** ralph reads outside the sandbox, so it must not follow a link that the agent puts in the file's place. */
function promptReader(path: string): () => string {
  const locate = (): string | null => (existsSync(path) ? realpathSync(path) : null);
  const first = locate();
  return () => {
    if ([first, null].includes(locate())) return readPromptFile(path);
    throw new UserError(`The prompt file ${path} now leads to another file.`, {
      hint: "Check where it points, and start the loop again.",
    });
  };
}

/** Line endings stay as they are: the agent gets what the person wrote. */
function readPromptFile(path: string): string {
  const name = `The prompt file ${path}`;
  return explainingUnreadable(name, () => {
    const stats = statSync(path);
    if (!stats.isFile()) throw new UserError(`${name} is not a file.`, { hint: "Name a text file, such as ./task.md" });
    if (stats.size > LARGEST_PROMPT) throw tooLarge(name);
    return checkPrompt(decodeText(readFileSync(path)), name);
  });
}

function checkPrompt(text: string, name: string): string {
  if (!text.trim()) throw new UserError(`${name} is empty.`, { hint: "Write what to do, and how to tell it is done." });
  if (text.includes("\0")) throw new UserError(`${name} is not text.`, { hint: "Save it as plain text or Markdown." });
  if (text.length > LARGEST_PROMPT) throw tooLarge(name);
  return text;
}

function tooLarge(name: string): UserError {
  return new UserError(`${name} is larger than 1 MB.`, {
    hint: "Keep the prompt short, and have it name the files that the agent should read.",
  });
}
