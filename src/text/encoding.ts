import { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { oneLine } from "./plain-text.ts";

/** What a byte that is not valid UTF-8 is read as. */
export const BAD_BYTE = "\ufffd";

/** UTF-8, or UTF-16 if a BOM says so. The BOM is dropped, and each bad byte becomes `BAD_BYTE`. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes);
}

/** A warning for the owner, if `text` has lost a character. `what` names it, as in "The prompt file a.md". */
export function warnOfBadBytes(what: string, text: string): string[] {
  const word = text.includes(BAD_BYTE) && /\S{0,20}\ufffd\S{0,20}/.exec(text)?.[0];
  return word ? [`${what} has a character that is not UTF-8, in "${oneLine(word)}". Save it as UTF-8.`] : [];
}

/** Replaces a stretch of a file's decoded text. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}

/** Edits the bytes and not the text, so that all else stays as it was: the encoding, a BOM, line ends and bad bytes. */
export function applyEdits(bytes: Buffer, edits: readonly Edit[]): Buffer {
  const splice = (all: Buffer, { start, end, text }: Edit): Buffer =>
    Buffer.concat([
      all.subarray(0, byteOffset(bytes, start)),
      encodeLike(bytes, text),
      all.subarray(byteOffset(bytes, end)),
    ]);
  return edits.toSorted((a, b) => b.start - a.start).reduce(splice, bytes);
}

/** `text` in the encoding of the file that starts with `bytes`. */
export function encodeLike(bytes: Uint8Array, text: string): Buffer {
  const encoding = getBOMEncoding(bytes);
  if (encoding === "utf-16be") return Buffer.from(text, "utf16le").swap16();
  return Buffer.from(text, encoding === "utf-16le" ? "utf16le" : "utf8");
}

/** The most bytes that decode to no more than `length` characters, by bisection. */
function byteOffset(bytes: Buffer, length: number): number {
  let [fits, tooMany] = [0, bytes.length + 1];
  while (tooMany - fits > 1) {
    const middle = Math.floor((fits + tooMany) / 2);
    if (decodeText(bytes.subarray(0, middle)).length <= length) fits = middle;
    else tooMany = middle;
  }
  return fits;
}
