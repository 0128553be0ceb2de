import { inlineCode } from "./escape.ts";

const LONGEST_SHOWN_PATH = 48;
const LONGEST_PATH = 500;

/** A Markdown link to a file at a commit, and to a line of it. What cannot be a path in a repo is shown without a link. */
export function fileLink(repoUrl: string, commit: string, path: string, line?: number): string {
  const at = line !== undefined && Number.isSafeInteger(line) && line > 0 ? line : null;
  // The end of a path says the most.
  const characters = [...path];
  const shown = characters.length > LONGEST_SHOWN_PATH ? `…${characters.slice(1 - LONGEST_SHOWN_PATH).join("")}` : path;
  const label = inlineCode(at ? `${shown}:${at}` : shown);
  if (path.length > LONGEST_PATH || /(^|\/)\.{0,2}\/|(^|\/)\.\.$|\p{Cs}/u.test(path)) return label;
  return `[${label}](${repoUrl}/blob/${commit.slice(0, 12)}/${encodePath(path)}${at ? `#L${at}` : ""})`;
}

function encodePath(path: string): string {
  return encodeURIComponent(path)
    .replaceAll("%2F", "/")
    .replace(/[()]/g, (char) => `%${char.charCodeAt(0).toString(16)}`);
}
