import { sameName } from "../../config/repo-name.ts";
import type { GitHub } from "../../github/client.ts";
import {
  createIssue,
  type IssueAddress,
  type IssueSummary,
  listIssuesBy,
  readIssueSummary,
  setPinned,
  updateIssue,
} from "../../github/own-issues.ts";
import { parseKey, renderPost } from "../../posts/post.ts";
import type { Store } from "../../store/database.ts";
import { readRecord, writeRecord } from "../../store/records.ts";
import type { LogPlace } from "./plan-logs.ts";

export interface LogDestination {
  github: GitHub;
  place: LogPlace;
}

/** GitHub takes no more comments on an issue that has 2,500. */
const FULL_AT = 2400;
export const LOG_KEY = "log";
export const INTRODUCTION =
  "ralph writes one comment here for each night, and keeps it up to date. Close this issue to start a fresh log.";

/** The repo's open log issue, if it has one with room left. */
export async function findLogIssue(to: LogDestination, store: Store): Promise<IssueSummary | undefined> {
  const id = readLogId(store, to.place.repo.id);
  const remembered = id ? await readIssueSummary(to.github, id) : null;
  if (remembered && isLog(remembered, to) && hasRoom(remembered)) return remembered;
  return (await listLogs(to)).findLast(hasRoom);
}

/** Creates and pins the log when there is none, and retires one that is nearly full. */
export async function ensureLogIssue(to: LogDestination, title: string, store: Store): Promise<IssueAddress> {
  const { github, place } = to;
  const create = (): Promise<IssueAddress> =>
    createIssue(github, place.repo.name, { title, body: renderPost({ key: LOG_KEY }, INTRODUCTION) });
  const log =
    (await findLogIssue(to, store)) ??
    (await github.createOnce(create, async () => (await listLogs(to)).findLast(hasRoom)));
  const previous = readLogId(store, place.repo.id);
  if (previous === log.id) return log;
  // A closed issue keeps its pin, and there are only three.
  if (previous) await setPinned(github, previous, false);
  for (const full of (await listLogs(to)).filter((issue) => !hasRoom(issue))) {
    if (full.id !== previous) await setPinned(github, full.id, false);
    await updateIssue(github, place.repo.name, full.number, { state: "closed" });
  }
  await setPinned(github, log.id, true);
  writeRecord(store, recordKey(place.repo.id), log.id);
  return log;
}

/** The log that last got a digest. */
export function readLogId(store: Store, repoId: string): string | null {
  return readRecord<string>(store, recordKey(repoId));
}

function recordKey(repoId: string): string {
  return `log-issue:${repoId}`;
}

async function listLogs(to: LogDestination): Promise<IssueSummary[]> {
  return (await listIssuesBy(to.github, to.place.repo.id, to.place.viewer, "OPEN")).filter((issue) => isLog(issue, to));
}

/** By its key and not its title, which the owner may change. It may also have been moved to another repo. */
function isLog(issue: IssueSummary, { place }: LogDestination): boolean {
  return (
    issue.isOpen &&
    parseKey(issue, place.viewer)?.key === LOG_KEY &&
    sameName(issue.url.replace(/\/issues\/\d+$/, ""), place.repo.url)
  );
}

function hasRoom({ commentCount }: IssueSummary): boolean {
  return commentCount < FULL_AT;
}
