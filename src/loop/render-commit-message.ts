import { count, oneLine, terminalText, truncate } from "../markdown/plain-text.ts";
import type { Change } from "../workspace/changes.ts";

const TAG = /<commit_message>((?:(?!<commit_message>).)*?)<\/commit_message>/gis;
const LONGEST_SUBJECT = 72;

/** The agent's last `<commit_message>`, or else one that names what changed. */
export function renderCommitMessage(finalText: string, changes: Pick<Change, "path" | "isNew" | "deleted">[]): string {
  const written = terminalText([...finalText.matchAll(TAG)].at(-1)?.[1] ?? "").trim();
  if (written) return truncate(written, 10_000);
  const verbs = changes.map(({ isNew, deleted }) => (deleted ? "Remove" : isNew ? "Add" : "Update"));
  const verb = new Set(verbs).size === 1 ? verbs[0] : "Update";
  const paths = changes.map(({ path }) => oneLine(path));
  const subject = `${verb} ${paths.join(", ")}`;
  if (subject.length <= LONGEST_SUBJECT) return subject;
  const body = paths.slice(0, 50).map((path, index) => `${verbs[index]} ${path}`);
  return [`${verb} ${count(paths.length, "file")}`, "", ...body].join("\n");
}
