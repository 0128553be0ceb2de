import { basename, extname } from "node:path";
import { readTextFile } from "../../system/files.ts";
import { UserError } from "../../system/user-error.ts";
import type { TaskSource } from "../core/task.ts";

const LARGEST_SPEC = 300_000;
const WORDS_IN_TITLE = 8;

export interface Spec {
  text: string;
  /** What to name the Markdown PRD after. */
  title: string;
}

export function readSpec(source: TaskSource): Spec {
  const isFile = source.kind === "file";
  const text = (isFile ? readTextFile(source.path, "spec", LARGEST_SPEC) : source.text).trim();
  if (!text || text.includes("\0")) {
    throw new UserError(`The spec ${isFile ? `${source.path} ` : ""}is ${text ? "not text" : "empty"}.`, {
      hint: "Describe what to build, in Markdown or plain text.",
    });
  }
  const name = isFile ? basename(source.path, extname(source.path)) : text.split(/\s+/, WORDS_IN_TITLE).join(" ");
  return { text, title: /^# +(.+)/m.exec(text)?.[1] ?? name };
}
