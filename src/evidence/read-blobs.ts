import type { Git } from "../git/run-git.ts";
import { decodeText } from "../text/encoding.ts";

const MOST_BYTES = 4 * 1024 * 1024;

/** The text of files at one commit, by path. A path that is no file, or that comes after the first 4 MB, is left out. */
export async function readBlobs(git: Git, commit: string, paths: readonly string[]): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  // git reads one name from each line.
  const asked = paths.filter((path) => !/[\r\n]/.test(path));
  if (asked.length === 0) return texts;
  const input = asked.map((path) => `${commit}:${path}\n`).join("");
  const { bytes } = await git(["cat-file", "--batch"], { input, maxBytes: MOST_BYTES });
  let at = 0;
  for (const path of asked) {
    const start = bytes.indexOf("\n", at) + 1;
    if (start === 0) break;
    const [, type, size] = /^[0-9a-f]+ (\w+) (\d+)\n$/.exec(bytes.toString("utf8", at, start)) ?? [];
    at = size === undefined ? start : start + Number(size) + 1;
    if (type === "blob" && at <= bytes.length) texts.set(path, decodeText(bytes.subarray(start, at - 1)));
  }
  return texts;
}
