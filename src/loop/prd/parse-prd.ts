import { decodeText } from "../../system/files.ts";
import { UserError } from "../../system/user-error.ts";
import { parseJsonPrd } from "./parse-json-prd.ts";
import { parseMarkdownPrd } from "./parse-markdown-prd.ts";
import type { Edit, Prd } from "./prd.ts";

export function isJsonFile(file: string): boolean {
  return /\.jsonc?$/i.test(file);
}

/** Throws a UserError that says what it found, unless there is at least one story. */
export function parsePrd(bytes: Buffer, file: string): Prd {
  const text = decodeText(bytes);
  const prd = isJsonFile(file) ? parseJsonPrd(text, file) : parseMarkdownPrd(text, file);
  if (prd) return prd;
  throw new UserError(
    `${file} has no stories. Found ${text.trim() ? "text" : "nothing"}, with no checkbox and no [passes: false].`,
    {
      hint: "Write each as `- [ ] Title` or `## Title [passes: false]`. To make a PRD from a spec, run: ralph prd SPEC.md",
    },
  );
}

/** Edits the bytes and not the text, so that the encoding, a BOM and the line ends stay. What is put in is ASCII. */
export function applyEdits(bytes: Buffer, edits: readonly Edit[]): Buffer {
  const text = decodeText(bytes);
  const encode = encoderOf(bytes, text);
  const bom = bytes.length - encode(text).length;
  const at = (offset: number): number => bom + encode(text.slice(0, offset)).length;
  return edits
    .toSorted((a, b) => b.start - a.start)
    .reduce(
      (all, edit) => Buffer.concat([all.subarray(0, at(edit.start)), encode(edit.text), all.subarray(at(edit.end))]),
      bytes,
    );
}

function encoderOf(bytes: Buffer, text: string): (part: string) => Buffer {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return (part) => Buffer.from(part, "utf16le");
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return (part) => Buffer.from(part, "utf16le").swap16();
  const encoding = bytes.toString().endsWith(text) ? "utf8" : "latin1";
  return (part) => Buffer.from(part, encoding);
}
