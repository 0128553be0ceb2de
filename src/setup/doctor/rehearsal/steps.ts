// The steps of a rehearsal. Each writes with the function that a job uses, and reads the result as a run would.

import { randomUUID } from "node:crypto";
import { listRuns, readChecks, readStatuses } from "../../../github/checks.ts";
import { createComment, ensureEyesReaction, updateComment } from "../../../github/comments.ts";
import { ensureLabelExists, ensureLabels, readLabeller } from "../../../github/labels.ts";
import { createIssue, findLastComment, type IssueAddress, listIssuesBy } from "../../../github/own-issues.ts";
import { ensurePull, type PullAddress, updatePull } from "../../../github/pull-writes.ts";
import { hasEyesReaction } from "../../../github/reactions.ts";
import type { Comment } from "../../../github/shapes.ts";
import { readSignatureState } from "../../../github/signatures.ts";
import { readSubject, type Subject } from "../../../github/subject.ts";
import { RETRY_DELAYS_MS } from "../../../github/transport.ts";
import { isOwnLogin } from "../../../model/viewer.ts";
import { findPost, renderPost } from "../../../posts/post.ts";
import { UserError } from "../../../system/user-error.ts";
import { commitTree } from "../../../workspace/merge.ts";
import { readForm } from "../../../workspace/own-commits.ts";
import { renderInForm } from "../../../workspace/plan-message.ts";
import { pushBranch } from "../../../workspace/push.ts";
import type { RepoRuntime } from "../../../workspace/repo-runtime.ts";
import { signUnpushed } from "../../../workspace/signing.ts";
import { treeWith, writeBlob } from "../../../workspace/trees.ts";
import { ISSUE_KEY, rehearsalBranch } from "./marks.ts";

const TITLE = "ralph's rehearsal";
const ABOUT = "`ralph doctor --rehearse` opened this to try its rights, and closes it again. There is nothing to do.";
const FILE = "ralph-rehearsal.txt";

export async function fileIssue({ github, name, id, viewer }: RepoRuntime): Promise<IssueAddress> {
  const key = `${ISSUE_KEY}/${randomUUID()}`;
  return github.createOnce<IssueAddress>(
    () => createIssue(github, name, { title: TITLE, body: renderPost({ key }, ABOUT) }),
    async () => findPost(await listIssuesBy(github, id, viewer.login, "OPEN"), key, viewer),
  );
}

export async function readIssueBack(repo: RepoRuntime, { number }: IssueAddress): Promise<void> {
  await readBack(repo, "the issue", async () => (await read(repo, number)).issue?.isOpen);
}

/** The label is `backlog`, the one that never starts work. */
export async function labelIssue(repo: RepoRuntime, { id, number }: IssueAddress): Promise<void> {
  const { github, name, viewer } = repo;
  const label = repo.labels.backlog;
  await ensureLabelExists(github, name, "backlog", label);
  await ensureLabels(github, name, { number, labels: [] }, { add: [label], remove: [] });
  await readBack(repo, "who applied the label", async () => {
    const found = await readLabeller(github, id, label);
    return found.kind === "labelled" && isOwnLogin(found.by, viewer);
  });
  await ensureLabels(github, name, { number, labels: [label] }, { add: [], remove: [label] });
  await readBack(
    repo,
    "the label's removal",
    async () => (await readLabeller(github, id, label)).kind === "unlabelled",
  );
}

/** Pushes one commit on top of `parent`, and returns it. */
export async function pushCommit(repo: RepoRuntime, issue: number, parent: string): Promise<string> {
  const { mirror, identity } = repo;
  const id = await writeBlob(mirror, `A rehearsal on top of ${parent}.\n`);
  const tree = await treeWith(mirror, parent, [{ path: FILE, mode: "100644", id }]);
  const form = await readForm(mirror, { head: parent, base: parent, identity });
  const message = renderInForm("Rehearse a push\n\n[skip ci]", form, identity);
  const head = await signUnpushed(repo, await commitTree(mirror, { tree, parents: [parent], message, identity }), [
    parent,
  ]);
  const result = await pushBranch(mirror, head, rehearsalBranch(issue));
  if (result.kind === "refused") throw new UserError(`GitHub refused the push. ${result.cause}`, { hint: result.fix });
  if (result.kind !== "pushed") {
    const hint = "If a bot commits to each new branch, have it leave ralph/* alone. Then rehearse again.";
    throw new UserError("Someone else has changed the branch.", { hint });
  }
  await readBack(repo, "the commit", async () => (await read(repo, issue)).branchTip === head);
  return head;
}

const SIGNATURE_FIXES: Record<string, string> = {
  UNSIGNED: "github.sign_key is set, so this is a bug in ralph: please report it.",
  UNKNOWN_KEY: "Add the key's .pub file to your GitHub account, with the key type Signing Key.",
};

export async function requireVerified({ github, name }: RepoRuntime, sha: string): Promise<void> {
  const state = await readSignatureState(github, name, sha);
  if (state === "VALID") return;
  const hint = SIGNATURE_FIXES[state] ?? "Set git's user.email to a verified address of the account that has the key.";
  throw new UserError(`GitHub does not show the commit as verified (${state}).`, { hint });
}

export async function openPull(repo: RepoRuntime, issue: number, base: string): Promise<PullAddress> {
  const pull = { title: TITLE, body: renderPullBody(issue, ABOUT), head: rehearsalBranch(issue), base, draft: true };
  const opened = await ensurePull(repo.github, repo.name, pull, async () => (await read(repo, issue)).pulls[0]);
  if (opened) return opened;
  throw new UserError("GitHub sees no commit to open a pull request for.", { hint: "Rehearse again." });
}

/** Returns whether it is a draft. A run finds an issue's pull request through the link that its body makes. */
export async function readPullBack(repo: RepoRuntime, issue: number, { number }: PullAddress): Promise<boolean> {
  const pull = await readBack(repo, "the pull request, linked to its issue", async () => {
    const subject = await read(repo, issue);
    return subject.issue?.pulls.some((link) => link.number === number) && subject.pulls[0];
  });
  return pull.isDraft;
}

/** As a revision does. Some rules let a branch be created, and refuse each later push. */
export async function revisePull(repo: RepoRuntime, issue: number, pull: PullAddress, parent: string): Promise<void> {
  await pushCommit(repo, issue, parent);
  const body = renderPullBody(issue, `${ABOUT} It has two commits.`);
  await updatePull(repo.github, repo.name, pull.number, { body });
  await readBack(repo, "the new description", async () => (await read(repo, issue)).pulls[0]?.body.includes(body));
}

/** The commit has no checks, so `readChecks` alone would not ask Actions or the statuses. */
export async function readCi({ github, name }: RepoRuntime, sha: string): Promise<void> {
  await readChecks(github, name, sha);
  await listRuns(github, name, sha);
  await readStatuses(github, name, sha);
}

/** Posts a comment and edits it, as for a digest. */
export async function commentOnIssue(repo: RepoRuntime, { id, number }: IssueAddress): Promise<Comment> {
  const { github, name, viewer } = repo;
  const key = `${ISSUE_KEY}/comment`;
  const find = (): Promise<Comment | undefined> =>
    findLastComment(github, id, (it) => Boolean(findPost([it], key, viewer)));
  await github.createOnce(() => createComment(github, name, number, renderPost({ key }, "A comment.")), find);
  const comment = await readBack(repo, "the comment", find);
  await updateComment(github, name, comment.fullDatabaseId, renderPost({ key }, "An edited comment."));
  await readBack(repo, "the edit", async () => (await find())?.body.includes("An edited comment."));
  return comment;
}

export async function commentOnPull(repo: RepoRuntime, issue: number, { number }: PullAddress): Promise<void> {
  const { github, name, viewer } = repo;
  const key = `${ISSUE_KEY}/comment`;
  const find = async (): Promise<Comment | undefined> =>
    findPost((await read(repo, issue)).pulls[0]?.comments ?? [], key, viewer);
  await github.createOnce(() => createComment(github, name, number, renderPost({ key }, "A comment.")), find);
  await readBack(repo, "the comment", find);
}

export async function react(repo: RepoRuntime, { id }: Comment): Promise<void> {
  await ensureEyesReaction(repo.github, id);
  await readBack(repo, "the reaction", () => hasEyesReaction(repo.github, id));
}

function renderPullBody(issue: number, text: string): string {
  return renderPost({ key: `${ISSUE_KEY}/pull` }, `Closes #${issue}\n\n${text}`);
}

function read({ github, name }: RepoRuntime, issue: number): Promise<Subject> {
  return readSubject(github, name, issue, rehearsalBranch(issue));
}

/** Looks until it finds something, since GitHub may show a write some seconds late. */
async function readBack<T>(
  { github }: RepoRuntime,
  what: string,
  look: () => Promise<T | false | undefined>,
): Promise<T> {
  for (const delay of [0, ...RETRY_DELAYS_MS]) {
    await github.pause(delay);
    const found = await look();
    if (found) return found;
  }
  throw new UserError(`GitHub accepted the write, but does not show ${what}.`, {
    hint: "Rehearse again. If it repeats, report it as a bug, with the output of --json.",
  });
}
