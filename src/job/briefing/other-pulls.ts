import { splitNul } from "../../git/run-git.ts";
import type { Branch } from "../../model/branch.ts";
import type { PullView } from "../../model/snapshot.ts";
import { fenced, paragraphs } from "../../text/escape.ts";
import { oneLine, renderSome, truncate } from "../../text/plain-text.ts";
import type { Mirror } from "../../workspace/mirror.ts";
import { TRIMMED } from "./render-briefing.ts";

const MOST_FILES = 15;
const TEXT_LIMIT = 8000;
const MOST_LOG_BYTES = 4_000_000;

/** Which files ralph's other open pull requests change. Null if there are none. The mirror has just been fetched. */
export async function readOtherPullsSection(
  mirror: Mirror,
  own: Branch,
  pulls: readonly PullView[],
): Promise<string | null> {
  const others = pulls.filter(({ branch, base }) => branch !== own.name && base === own.target.name);
  if (others.length === 0) return null;
  // One process for all of them: `%S` is the head from which each commit was reached, and a slash starts no file's path.
  const flags = ["--source", "--format=/%S", "--name-only", "-z", "--no-merges", "--no-renames", "--ignore-missing"];
  const range = [...others.map(({ head }) => head), `^${own.target.sha}`, `^${own.head}`, "--"];
  const { stdout } = await mirror.git(["log", ...flags, ...range], { maxBytes: MOST_LOG_BYTES });
  const files = new Map(others.map(({ head }) => [`/${head}`, new Set<string>()]));
  let current: Set<string> | undefined;
  for (const entry of splitNul(stdout).map(oneLine)) {
    if (entry.startsWith("/")) current = files.get(entry);
    else current?.add(entry);
  }
  const lines = others.flatMap(({ number, head }) => {
    const paths = [...(files.get(`/${head}`) ?? [])];
    return paths.length > 0 ? `#${number}: ${renderSome(paths, MOST_FILES)}` : [];
  });
  if (lines.length === 0) return null;
  return paragraphs(
    "## Files that ralph's other open pull requests change",
    "Those changes are not in your checkout. Touch these files only as far as your task needs, since that may conflict.",
    fenced(truncate(lines.join("\n"), TEXT_LIMIT, TRIMMED)),
  );
}
