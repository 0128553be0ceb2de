import { UserError } from "../../system/user-error.ts";
import { decodeText } from "../../text/encoding.ts";
import { parseJsonPrd } from "./parse-json-prd.ts";
import { parseMarkdownPrd } from "./parse-markdown-prd.ts";
import type { Prd } from "./prd.ts";

export function isJsonFile(file: string): boolean {
  return /\.jsonc?$/i.test(file);
}

/** Throws a UserError that says what it found, unless there is at least one story. */
export function parsePrd(bytes: Buffer, file: string, currentTag: string | null = null): Prd {
  const text = decodeText(bytes);
  const prd = isJsonFile(file) ? parseJsonPrd(text, file, currentTag) : parseMarkdownPrd(text, file);
  if (prd) return prd;
  throw new UserError(
    `${file} has no stories. Found ${text.trim() ? "text" : "nothing"}, with no checkbox and no [passes: false].`,
    {
      hint: "Write each as `- [ ] Title` or `## Title [passes: false]`. To make a PRD from a spec, run: ralph prd SPEC.md",
    },
  );
}
