// What must hold once ralph has come to rest, judged by GitHub's state, the model's sessions and git.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { git, readRef } from "../support/github/world/bare-repo.ts";
import { isAncestor, mergedTree } from "../support/github/world/history.ts";
import { baseTip } from "../support/github/world/pulls.ts";
import { findRemoved } from "./bases.ts";
import { lessonViolations } from "./lessons.ts";
import { listOpenJobs } from "./open-jobs.ts";
import type { RunJson } from "./runners.ts";
import { isSplitParent, splitViolations } from "./splits.ts";
import { stackViolations, wasReplaced } from "./stacks.ts";
import { isRalphs, keyOf, labelsOf, nameOf, openPullOf, postsOn, pullsOf, type Story, type Ticket } from "./story.ts";

type Holds = RunJson["holds"];

/** Each is a sentence about something that is wrong. `holds` are those of the last run. */
export function listViolations(story: Story, holds: Holds): string[] {
  const checks = [
    onePullPerApproval,
    nothingSaidTwice,
    noCommitLost,
    nothingPaidTwice,
    inStatedPlace,
    feedbackMet,
    removedCommitsParked,
    verdictOnLastPush,
    (_, ticket) => stackViolations(story, ticket, (pull) => reasonsFor(holds, ticket.repo, pull).join()),
    (_, ticket) => splitViolations(story, ticket, reasonsFor(holds, ticket.repo, ticket.number).join()),
  ];
  return [
    ...onlyOwnBranchesMoved(story),
    ...oneDigest(story),
    ...lessonViolations(story),
    ...listOpenJobs(story).map(({ ticket, stage }) => `${nameOf(ticket)}: a job is left at the stage ${stage}`),
    ...story.tickets.flatMap((ticket) =>
      checks.flatMap((check) => [...check(story, ticket, holds)]).map((text) => `${nameOf(ticket)}: ${text}`),
    ),
  ];
}

const repeated = <T>(items: T[]) => new Set(items.filter((item, index) => items.indexOf(item) !== index));

function* onlyOwnBranchesMoved({ scene: { github }, repos }: Story) {
  for (const { repo, ref, to, forced, via } of github.refMoves.filter(({ byPerson }) => !byPerson)) {
    if (!ref.startsWith("refs/heads/ralph/") || via !== "push") yield `ralph moved ${ref} in ${repo}`;
    if (forced || !to) yield `ralph ${to ? "force-pushed" : "deleted"} ${ref} in ${repo}`;
  }
  for (const repo of repos) {
    const base = `refs/heads/${github.repo(repo).defaultBranch}`;
    const left = github.refMoves.findLast((it) => it.byPerson && it.repo === repo && it.ref === base);
    if (readRef(github.repo(repo).dir, base) !== left.to) yield `the base of ${repo} is not where the owner left it`;
  }
}

function* oneDigest(story: Story) {
  const issues = story.repos.flatMap((repo) => story.scene.github.repo(repo).issues);
  const logs = issues.filter((issue) => keyOf(issue).key === "log");
  const digests = logs.flatMap(({ comments }) => comments);
  const text = digests.map(({ body }) => body).join("\n");
  if (logs.length > 1) yield `there are ${logs.length} log issues`;
  for (const key of repeated(digests.map((digest) => keyOf(digest).key))) yield `${key} was posted twice`;
  for (const entry of repeated(text.match(/ralph:entry \w+/g) ?? [])) yield `the digests repeat ${entry}`;
  if (story.databasesLost > 0) return;
  for (const ticket of story.tickets) {
    if (pullsOf(story, ticket).length > 0 && !text.includes(`${nameOf(ticket)} `))
      yield `no digest tells of ${nameOf(ticket)}`;
  }
}

function* onePullPerApproval(story: Story, ticket: Ticket) {
  const approvals = story.scene.github
    .issue(ticket)
    .timeline.filter((event) => event.type === "LabeledEvent" && event.label.name === "ready");
  const pulls = pullsOf(story, ticket);
  for (const [index, { number, createdAt }] of pulls.slice(1).entries()) {
    const { closedAt, ...earlier } = pulls[index];
    const since = wasReplaced(story, ticket, earlier.number) ? earlier.createdAt : closedAt;
    if (!closedAt || !approvals.some((event) => event.createdAt >= since && event.createdAt <= createdAt))
      yield `#${number} is a second pull request for one approval`;
  }
  if (ticket.sessions.some((session) => session.startedWhileBlocked)) yield "was started before its blocker was closed";
}

function* nothingSaidTwice(story: Story, ticket: Ticket) {
  const posts = [story.scene.github.issue(ticket), ...pullsOf(story, ticket)].flatMap(postsOn).filter(isRalphs);
  // A draft and the comment that explains it come from one job.
  const comments = posts.filter((post) => !("pull" in post));
  const keys = comments.map(keyOf);
  for (const key of repeated(keys.map(({ key }) => key))) yield `two comments have the key ${key}`;
  for (const trigger of repeated(keys.flatMap(({ trigger }) => trigger ?? []))) yield `two comments act on ${trigger}`;
  const answers = comments.flatMap(({ body }) => body.match(/Answered request-\S+/g) ?? []);
  for (const answer of repeated(answers)) yield `said twice: ${answer}`;
}

function* noCommitLost(story: Story, ticket: Ticket) {
  const { github, ralph } = story.scene;
  const repo = github.repo(ticket.repo);
  const mirror = join(ralph.state, "mirrors", `${repo.nodeId}.git`);
  // Asked only about a commit: a mirror that a kill left half made stays so until a job needs it.
  const holds = (dir: string, commit: string) => existsSync(dir) && git(dir, ["rev-list", "--all"]).includes(commit);
  // Work that cannot follow a rewritten base stays in the mirror, and the owner is told.
  const excuses = [github.issue(ticket), ...pullsOf(story, ticket)]
    .flatMap(postsOn)
    .filter(({ body }) => story.projects[ticket.repo].removals.length > 0 && body.includes("history was rewritten"));
  for (const { name, commit, overtaken, startedAt } of ticket.sessions.filter((session) => session.commit)) {
    const mayStayLocal = overtaken || excuses.some(({ createdAt }) => createdAt >= startedAt);
    if (!holds(repo.dir, commit) && !holds(mirror, commit)) yield `the commit of ${name} is lost`;
    else if (!mayStayLocal && !git(repo.dir, ["log", "--all", "-1", "--full-history", "--", `${name}.txt`]))
      yield `the work of ${name} never reached GitHub`;
  }
  for (const { branch, sha } of ticket.dropped) {
    if (isAncestor(repo, sha, repo.refs.get(`refs/heads/${branch}`))) yield `${sha} is back after a force-push`;
  }
  const folder = join(ralph.state, "workspaces", repo.nodeId);
  for (const name of existsSync(folder) ? readdirSync(folder) : [])
    if (name.startsWith(`${ticket.number}-`)) yield `the workspace ${name} is left over`;
}

function* nothingPaidTwice(_story: Story, { sessions }: Ticket) {
  for (const [index, { name, cause }] of sessions.entries()) {
    const earlier = sessions.slice(0, index).find((it) => it.finished && it.cause === cause);
    if (earlier) yield `${name} did again what ${earlier.name} had finished: ${cause}`;
  }
}

const reasonsFor = (holds: Holds, repo: string, number: number) =>
  holds.filter((hold) => hold.repo === repo && hold.number === number).map(({ reason }) => reason);

function* inStatedPlace(story: Story, ticket: Ticket, holds: Holds) {
  const issue = story.scene.github.issue(ticket);
  if (issue.state === "closed" || isSplitParent(story, ticket)) return;
  const labels = labelsOf(issue);
  const reasons = reasonsFor(holds, ticket.repo, ticket.number).join();
  const last = issue.comments.at(-1);
  if (reasons === "dependency-open" && story.scene.github.issue(ticket.blocker).state === "open") return;
  if (reasons === "stack-broken" && openPullOf(story, ticket)) return;
  if (reasons.startsWith("pull-") && pullsOf(story, ticket).at(-1)?.state === "closed") return;
  if (labels.includes("ready") || labels.length > 1) yield `is left with ${labels}, and held for "${reasons}"`;
  else if (labels.length === 0) {
    const lastChange = issue.timeline.findLast(({ type }) => type === "UnlabeledEvent");
    if (pullsOf(story, ticket).length === 0 && !ticket.withdrawals.includes(lastChange.id))
      yield "has no label and no pull request";
  } else if (reasons !== labels[0]) yield `has ${labels}, but is held for "${reasons}"`;
  else if (!last || !isRalphs(last) || last.reactions.some(({ content }) => content === "+1"))
    yield `has ${labels}, but ralph does not have the last word`;
  else if (keyOf(last).parks.replace("_", "-") !== labels[0]) yield `has ${labels}, which its comment does not explain`;
}

function* feedbackMet(story: Story, ticket: Ticket, holds: Holds) {
  const open = openPullOf(story, ticket);
  if (!open) return;
  const reasons = reasonsFor(holds, ticket.repo, open.number).join();
  const posts = postsOn(open).filter(isRalphs);
  // Closing the issue drops the revision in hand, which the digest then has to say.
  const dropped = new RegExp(`⏸ ${ticket.repo}#${open.number} .*\\nDropped, because the issue was closed`);
  const digests = story.repos.flatMap((repo) =>
    story.scene.github.repo(repo).issues.flatMap(({ comments }) => comments),
  );
  const isOwed = posts.some((post) => keyOf(post).open?.length > 0) || digests.some(({ body }) => dropped.test(body));
  for (const { word } of ticket.requests.filter(({ pull }) => pull === open.number)) {
    if (!isOwed && !posts.some(({ body }) => body.includes(`Answered ${word}`))) yield `${word} was never answered`;
  }
  if (
    !mergedTree(open.repo, baseTip(open), open.pull.headSha) &&
    !/conflict-|collides|needs-decision|removed-commits|stack-/.test(reasons)
  )
    yield `#${open.number} conflicts, and is held for "${reasons}"`;
}

/** This covers the one push that may hold removed commits: the base was force-pushed after ralph's last look at it. */
function* removedCommitsParked(story: Story, ticket: Ticket, holds: Holds) {
  const open = openPullOf(story, ticket);
  if (!open) return;
  const removed = findRemoved(story, ticket.repo, open.pull.headSha, story.projects[ticket.repo].removals);
  const isHeld = reasonsFor(holds, ticket.repo, open.number).includes("removed-commits");
  // A stacked one may be parked for a closed one below it instead. Building it again mends both.
  const isExplained = open.comments.some((post) => isRalphs(post) && post.body.includes("Merging it would bring"));
  if (removed && !(isHeld && isExplained && labelsOf(open).includes("needs-attention")))
    yield `#${open.number} holds ${removed}, which was removed from the base, and is not parked`;
  if (!removed && isHeld) yield `#${open.number} is held for removed commits, and has none`;
}

/** A true verdict on an earlier commit would mislead, once ralph has pushed another. */
function* verdictOnLastPush(story: Story, ticket: Ticket) {
  const open = openPullOf(story, ticket);
  const verified = open && /\*\*Verified.* on ([\da-f]{7})\b/.exec(open.body)?.[1];
  if (!verified || story.databasesLost > 0) return;
  const moves = story.scene.github.refMoves.filter(
    ({ repo, ref }) => repo === ticket.repo && ref === `refs/heads/${open.pull.headRef}`,
  );
  const since = moves.findLastIndex(({ to }) => to?.startsWith(verified));
  if (since < 0) yield `#${open.number} is called verified on ${verified}, which was never its head`;
  else if (moves.slice(since + 1).some(({ byPerson }) => !byPerson))
    yield `#${open.number} is called verified on ${verified}, but ralph has pushed since`;
}
