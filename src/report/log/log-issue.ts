import * as z from "zod";
import { sameName } from "../../config/repo-name.ts";
import {
  createIssue,
  type IssueAddress,
  type IssueSummary,
  listIssuesBy,
  readIssueSummary,
  setPinned,
  updateIssue,
} from "../../github/own-issues.ts";
import { pollRepos } from "../../github/poll.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { githubOf, type RunContext } from "../../observe/context.ts";
import { loadViewer } from "../../observe/viewer.ts";
import { renderPost } from "../../posts/post.ts";
import { StoredRecord } from "../../store/records.ts";
import { UserError } from "../../system/user-error.ts";
import { INTRODUCTION, LOG_KEY, parseLogBody } from "./parse-log-body.ts";
import { type LogRepo, planMainLogRepo } from "./plan-logs.ts";

/** GitHub takes no more comments on an issue that has 2,500. */
const FULL_AT = 2400;

/** By repo id: the node id of the log that last got a digest. */
export const logIssueId = new StoredRecord("log-issue", "cache", z.string());
/** The config's name for the repo that has the main log. */
const mainLogRepoName = new StoredRecord("log-home", "cache", z.string());

/** The repo of the main log. Undefined while that cannot be read: a passing failure must not start a second log elsewhere. */
export async function loadMainLogRepo(run: RunContext, { repos, troubles }: Snapshot): Promise<LogRepo | undefined> {
  const { config, store } = run;
  const usual = config.digest.repo ?? mainLogRepoName.read(store) ?? "";
  if (troubles.some(({ repo, reason }) => reason === "repo-unreadable" && sameName(repo, usual))) return undefined;
  const name = config.digest.repo ?? config.skippedRepos.find((it) => sameName(it, usual));
  const polled = repos.find((it) => name && (sameName(it.config.name, name) || sameName(it.name, name)));
  const mainRepo = planMainLogRepo(repos, polled ?? (name ? await readLogRepo(run, name) : undefined));
  if (mainRepo && mainRepo.config.name !== usual) mainLogRepoName.write(store, mainRepo.config.name);
  return mainRepo;
}

/** For a log in a repo that the run has not polled. */
export async function readLogRepo({ config, connections, store }: RunContext, name: string): Promise<LogRepo> {
  const { github } = connections(name);
  const [poll] = await pollRepos(github, [{ name, labels: config.labels }]);
  if (poll?.kind === "failed") throw poll.error;
  if (poll?.kind === "listed") return { ...poll, viewer: await loadViewer(github, store, poll), config: { name } };
  throw new UserError(`The log is to be in ${name}, which does not exist or is hidden from the token.`, {
    hint: "Correct digest.repo in the config.",
  });
}

/** The repo's open log issue, if it has one with room left. */
export async function findLogIssue(run: RunContext, repo: LogRepo): Promise<IssueSummary | undefined> {
  const id = logIssueId.of(repo.id).read(run.store);
  const remembered = id ? await readIssueSummary(githubOf(run, repo), id) : null;
  if (remembered && isLog(remembered, repo) && hasRoom(remembered)) return remembered;
  const logs = (await listLogs(run, repo)).filter(hasRoom);
  // Text above the key may also be that of an issue into which the owner pasted the log, and that is younger than the log.
  return logs.findLast((issue) => !parseLogBody(issue, repo.viewer)?.above) ?? logs[0];
}

/** Creates and pins the log when there is none, and retires one that is nearly full. */
export async function ensureLogIssue(run: RunContext, repo: LogRepo): Promise<IssueAddress> {
  const github = githubOf(run, repo);
  const issue = { title: run.config.digest.title, body: renderPost({ key: LOG_KEY }, INTRODUCTION) };
  const log =
    (await findLogIssue(run, repo)) ??
    (await github.createOnce(
      () => createIssue(github, repo.name, issue),
      async () => (await listLogs(run, repo)).findLast(hasRoom),
    ));
  const previous = logIssueId.of(repo.id).read(run.store);
  if (previous === log.id) return log;
  // A closed issue keeps its pin, and there are only three.
  if (previous) await setPinned(github, previous, false);
  for (const full of (await listLogs(run, repo)).filter((it) => !hasRoom(it))) {
    if (full.id !== previous) await setPinned(github, full.id, false);
    await updateIssue(github, repo.name, full.number, { state: "closed" });
  }
  await setPinned(github, log.id, true);
  logIssueId.of(repo.id).write(run.store, log.id);
  return log;
}

async function listLogs(run: RunContext, repo: LogRepo): Promise<IssueSummary[]> {
  const issues: IssueSummary[] = [];
  for (const login of [repo.viewer.login, ...repo.viewer.earlier])
    issues.push(...(await listIssuesBy(githubOf(run, repo), repo.id, login, "OPEN")));
  return issues.filter((issue) => isLog(issue, repo)).sort((a, b) => a.number - b.number);
}

/** By its key and not its title, which the owner may change. It may also have been moved to another repo. */
function isLog(issue: IssueSummary, { viewer, url }: LogRepo): boolean {
  return issue.isOpen && parseLogBody(issue, viewer) !== null && sameName(issue.url.replace(/\/issues\/\d+$/, ""), url);
}

function hasRoom({ commentCount }: IssueSummary): boolean {
  return commentCount < FULL_AT;
}
