import { existsSync } from "node:fs";
import { expandPath } from "../config/paths.ts";
import { UserError } from "../system/user-error.ts";
import { decodeText } from "../text/encoding.ts";
import { LARGEST_PROMPT } from "./core/prompt-task.ts";
import type { TaskSource } from "./core/task.ts";

const TASK_FILE = /\.(md|markdown|txt|json|ya?ml|prompt)$/i;

/** A file, or else a prompt. What looks like a path is a file even if it is missing, so a typo starts no loop. */
export function findSource(argument: string, home: string, cwd: string): TaskSource {
  const path = expandPath(argument, home, cwd);
  return looksLikePath(argument) || (argument.trim() && existsSync(path))
    ? { kind: "file", path }
    : { kind: "text", text: argument };
}

/** The spec for `ralph prd`: a file, or several words, in quotes or not. A mistyped name or command starts no session. */
export function findSpec(words: readonly string[], home: string, cwd: string): TaskSource {
  const typed = words.join(" ");
  const source = findSource(typed, home, cwd);
  if (source.kind === "file" && (words.length === 1 || existsSync(source.path))) return source;
  const path = words.length > 1 && words.find(looksLikePath);
  if (path) {
    throw new UserError(`${path} looks like a file, and there are other words beside it.`, {
      hint: 'Give one file (ralph prd SPEC.md), or put the whole idea in quotes (ralph prd "Add a search page").',
    });
  }
  return /^[\w.-]+$/.test(typed) ? { kind: "file", path: expandPath(typed, home, cwd) } : source;
}

export function looksLikePath(argument: string): boolean {
  if (!/\s/.test(argument)) return TASK_FILE.test(argument) || (argument.includes("/") && !argument.includes("://"));
  // With spaces it may be a sentence that ends in a file's name, such as "Fix the links in docs/index.md".
  return /^(\.{0,2}|~|[\w.-]+)\/[^\n]*$/.test(argument) && TASK_FILE.test(argument);
}

export async function readPipedSource(input: AsyncIterable<Buffer>): Promise<TaskSource> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of input) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > LARGEST_PROMPT) {
      throw new UserError("The prompt on stdin is larger than 1 MB.", { hint: "Have it name the files to read." });
    }
  }
  if (size === 0) throw noPrompt();
  return { kind: "text", text: decodeText(Buffer.concat(chunks)) };
}

export function noPrompt(): UserError {
  return new UserError("The loop needs a prompt.", {
    hint: 'Give it as text (ralph loop "Make the tests pass"), as a file (ralph loop ./task.md), or on stdin.',
  });
}
