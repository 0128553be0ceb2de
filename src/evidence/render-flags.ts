import { inlineCode } from "../text/escape.ts";
import { FLAG_NAMES, type Flag } from "./flag.ts";
import type { Change } from "./read-changes.ts";

const LONGEST_PATH = 48;

/** One line of Markdown for each flag, linked to its place in the repo at `repoUrl`. */
export function renderFlags({ flags, head, fork }: Omit<Change, "size">, repoUrl: string): string[] {
  return flags.map((flag) => {
    const name = `${FLAG_NAMES[flag.kind]}${flag.count > 1 ? ` (${flag.count})` : ""}`;
    if (!flag.path) return name;
    const commit = (flag.side === "old" ? fork : head).slice(0, 12);
    return `${name}: [${inlineCode(placeOf(flag))}](${repoUrl}/blob/${commit}/${encodePath(flag.path)}#L${flag.line})`;
  });
}

/** The end of a path says the most. */
function placeOf({ path, line }: Flag): string {
  const characters = [...path];
  return `${characters.length > LONGEST_PATH ? `…${characters.slice(1 - LONGEST_PATH).join("")}` : path}:${line}`;
}

function encodePath(path: string): string {
  return encodeURIComponent(path)
    .replaceAll("%2F", "/")
    .replace(/[()]/g, (char) => `%${char.charCodeAt(0).toString(16)}`);
}
