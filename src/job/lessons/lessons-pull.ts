// A repo's one pull request of lessons. It costs no session, and each step is safe to repeat.

import { type BranchPull, readBranchPulls } from "../../github/branch-pulls.ts";
import { ensurePull, type PullAddress, updatePull } from "../../github/pull-writes.ts";
import { lessonsBranch } from "../../model/branch-names.ts";
import { type Lesson, lessonId, statesLesson } from "../../model/lessons.ts";
import { isOwnLogin } from "../../model/viewer.ts";
import { parseLessonsKey, renderExtendedBody, renderLessonsBody } from "../../posts/lessons-body.ts";
import { UserError } from "../../system/user-error.ts";
import { bullets } from "../../text/escape.ts";
import { isAncestor, joinMessages, listCommits, mergeBase } from "../../workspace/history.ts";
import { commitTree } from "../../workspace/merge.ts";
import { fetchMirror } from "../../workspace/mirror.ts";
import { checkOutgoing } from "../../workspace/outgoing.ts";
import { readForm } from "../../workspace/own-commits.ts";
import { renderInForm, withoutAnyClosing } from "../../workspace/plan-message.ts";
import { pushBranch } from "../../workspace/push.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";
import { signUnpushed } from "../../workspace/signing.ts";
import { treeWith, writeBlob } from "../../workspace/trees.ts";
import { withLessons } from "./render-rules-file.ts";
import { type RulesFile, readRulesFile } from "./rules-file.ts";

const TITLE = "Add lessons from reviews";
const BATCH_SIZE = 20;

/** The branch that takes new lessons, and the pull requests of the branches before it, which have all ended. */
interface LessonsBranch {
  branch: string;
  open: BranchPull | undefined;
  ended: BranchPull[];
}

/** Null if none of `pending` is new. `settled` are the lessons of earlier calls. */
export async function proposeLessons(
  pending: readonly Lesson[],
  settled: readonly Lesson[],
  repo: RepoRuntime,
): Promise<{ pull: PullAddress; added: Lesson[] } | null> {
  const { github, name, mirror } = repo;
  const { branch, open, ended } = await findLessonsBranch(repo);
  const { base, baseSha, branches } = await fetchMirror(mirror, { base: open?.baseRefName ?? repo.config.base });
  const endedIds = ended.flatMap(({ body }) => parseLessonsKey(body)?.lessons ?? []);
  const onBase = await readRulesFile(mirror, baseSha);
  const fresh = pending.filter((lesson) => !endedIds.includes(lessonId(lesson)) && !statesLesson(onBase.text, lesson));
  if (fresh.length === 0) return null;
  const tip = branches.get(branch) ?? baseSha;
  const file = await readRulesFile(mirror, tip);
  const messages = joinMessages(await listCommits(mirror, { head: tip, not: [baseSha] }));
  const isInFile = (lesson: Lesson): boolean => statesLesson(file.text, lesson);
  // Commit messages list their lessons. A lesson that is in a message but not in the file was deleted by the owner.
  const added = fresh.filter((lesson) => isInFile(lesson) || !statesLesson(messages, lesson));
  if (added.length === 0) return null;
  if (open) {
    await requirePushable(open, baseSha, repo);
    const dropped = settled.filter((lesson) => !isInFile(lesson));
    // The body goes first. If the owner closes the pull request just after a crash, its key then names what was closed.
    await updatePull(github, name, open.number, { body: renderExtendedBody(open.body, baseSha, added, dropped) });
  }
  const unpushed = added.filter((lesson) => !isInFile(lesson));
  if (unpushed.length > 0) await pushLessons(unpushed, file, { branch, tip, baseSha }, repo);
  if (open) return { pull: open, added };
  const body = renderLessonsBody(file.path, (await mergeBase(mirror, tip, baseSha)) ?? baseSha, added);
  const pull = await ensurePull(github, name, { title: TITLE, body, head: branch, base, draft: false }, async () =>
    (await readBranchPulls(github, name, [branch])).flat().find(({ state }) => state === "OPEN"),
  );
  return pull && { pull, added };
}

/** ralph never force-pushes, so each pull request has a branch of its own. They are numbered without gaps. */
async function findLessonsBranch({ github, name, viewer }: RepoRuntime): Promise<LessonsBranch> {
  const ended: BranchPull[] = [];
  for (let first = 1; ; first += BATCH_SIZE) {
    const branches = Array.from({ length: BATCH_SIZE }, (_, index) => lessonsBranch(first + index));
    for (const [index, pulls] of (await readBranchPulls(github, name, branches)).entries()) {
      const open = pulls.find(({ state, author }) => state === "OPEN" && isOwnLogin(author, viewer));
      ended.push(...pulls.filter(({ state }) => state !== "OPEN"));
      if (open || pulls.length === 0) return { branch: lessonsBranch(first + index), open, ended };
    }
  }
}

async function requirePushable(
  { number, body, autoMergeRequest }: BranchPull,
  baseSha: string,
  { mirror }: RepoRuntime,
): Promise<void> {
  if (autoMergeRequest)
    throw new UserError(`Auto-merge is on for #${number}, so a new lesson could be merged unread.`, {
      hint: "Turn it off.",
    });
  const start = parseLessonsKey(body)?.base;
  if (!start || (await isAncestor(mirror, start, baseSha))) return;
  throw new UserError(`#${number} holds commits that are no longer in the base.`, {
    hint: "Close it without merging.",
  });
}

async function pushLessons(
  lessons: readonly Lesson[],
  { path, mode, bytes }: RulesFile,
  { branch, tip, baseSha }: { branch: string; tip: string; baseSha: string },
  repo: RepoRuntime,
): Promise<void> {
  const { mirror, identity, secrets } = repo;
  const id = await writeBlob(mirror, withLessons(bytes, lessons));
  const tree = await treeWith(mirror, tip, [{ path, mode, id }]);
  const text = withoutAnyClosing(`${TITLE}\n\n${bullets(lessons.map((lesson) => lesson.text))}`);
  const message = renderInForm(text, await readForm(mirror, { head: tip, base: baseSha, identity }), identity);
  const head = await signUnpushed(repo, await commitTree(mirror, { tree, parents: [tip], message, identity }), [tip]);
  if ((await checkOutgoing(mirror, { head, secrets, copy: {} })).length > 0)
    throw new Error(`${path} would hold a secret.`);
  const result = await pushBranch(mirror, head, branch);
  if (result.kind === "refused") throw new UserError(`GitHub refused the push. ${result.cause}`, { hint: result.fix });
  if (result.kind !== "pushed") throw new Error(`${branch} has moved, or is in the merge queue.`);
}
