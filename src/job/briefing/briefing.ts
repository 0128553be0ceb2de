import { formatReference, sameName } from "../../config/repo-name.ts";
import type { GitHub } from "../../github/client.ts";
import type { Issue } from "../../github/issues.ts";
import { type Linked, readLinked } from "../../github/references.ts";
import type { Branch } from "../../model/branch.ts";
import type { Job } from "../../model/job.ts";
import type { Lesson } from "../../model/lessons.ts";
import type { RepoSnapshot } from "../../model/snapshot.ts";
import { issueOf, type NewTask } from "../../model/task.ts";
import { admit, admitIssue } from "../../model/trust.ts";
import type { RunContext } from "../../observe/context.ts";
import { loadTrust } from "../../observe/trust.ts";
import { originOf, parseMentions, referenceKey, uniqueReferences } from "../../plan/parse-references.ts";
import { renderLeftOut, renderTaskLeftOut } from "../../plan/render-left-out.ts";
import { isOwnPost } from "../../posts/post.ts";
import { readLessons } from "../../store/lessons.ts";
import { bullets, fenced, paragraphs } from "../../text/escape.ts";
import { count, truncate } from "../../text/plain-text.ts";
import { listFilesAt, readFileAt } from "../../workspace/history.ts";
import type { Mirror } from "../../workspace/mirror.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";
import { loadClosedPulls } from "./closed-pulls.ts";
import { readOtherPullsSection } from "./other-pulls.ts";
import { loadParentSection } from "./parent.ts";
import { renderIssue, renderLinked, TRIMMED } from "./render-briefing.ts";
import { renderFeedback } from "./render-feedback.ts";
import { renderHandover } from "./render-prompt.ts";
import { listScreenshots } from "./screenshots.ts";

const MOST_LINKS = 10;
const MOST_LESSONS = 30;
const ACCEPTED = {
  recommendation: "The owner released the issue with 👍 or its label, and no words: go with your recommendation.",
  plan: "The owner accepted the last plan in the comments above. Follow it, and say so if you have to depart from it.",
};

/** All that the agent is told about a task. `last` is the job before it on the same branch. */
export async function buildBriefing(
  task: NewTask,
  branch: Branch,
  last: Job | undefined,
  run: RunContext,
  { mirror }: RepoRuntime,
): Promise<Job["briefing"]> {
  const { repo } = task;
  const issue = repo.issues.find(({ number }) => number === issueOf(task));
  const parent = await loadParentSection(run, repo, issue);
  const links = await loadLinks(run, repo, issue, parent !== null);
  const closed = await loadClosedPulls(run, repo, task.kind === "implement" ? issue : undefined);
  const accepts = task.kind === "implement" && task.accepts;
  return {
    screenshots: listScreenshots(issue, task.kind === "revise" ? task.feedback : null, closed.pulls, {
      ...repo,
      trust: closed.trust,
    }),
    leftOut: [...renderTaskLeftOut(task), ...links.leftOut, ...closed.leftOut],
    text: paragraphs(
      renderIssue(issue, repo),
      parent,
      links.text,
      closed.text,
      accepts && ACCEPTED[accepts],
      renderHandover(last, branch),
      task.kind === "revise" && renderFeedback(task.pull, task.feedback, repo),
      task.kind === "revise" && renderKnownLessons(readLessons(run.store, repo.id)),
      await readOtherPullsSection(mirror, branch, repo.pulls),
      !branch.pull && !task.choices.plan && (await readTemplate(mirror, branch.target.sha)),
    ),
  };
}

/** ralph knows a repeated lesson by its words, so the agent is asked not to report one in other words. */
function renderKnownLessons({ settled, pending }: Record<"settled" | "pending", Lesson[]>): string | null {
  const known = [...settled, ...pending].slice(-MOST_LESSONS).map(({ text }) => text);
  if (known.length === 0) return null;
  return paragraphs(
    "## Lessons that were proposed before",
    "The owner may have refused some. Do not report any of them again.",
    fenced(bullets(known)),
  );
}

/** The issues and pull requests that an issue or its trusted text links to, and the names of those that were left out. */
async function loadLinks(
  run: RunContext,
  repo: RepoSnapshot,
  issue: Issue | undefined,
  isParentShown: boolean,
): Promise<{ text: string; leftOut: string[] }> {
  const { viewer, labels } = repo;
  const comments = issue?.comments.filter((comment) => !isOwnPost(comment, viewer)) ?? [];
  const texts = [
    issue && admitIssue(issue, labels.ready, repo.trust)?.body,
    ...comments.map((comment) => admit(comment, repo.trust)),
  ];
  const parent = issue?.parent ? [issue.parent] : [];
  const shown = [{ repo: repo.name, number: issue?.number ?? 0 }, ...(isParentShown ? parent : [])].map(referenceKey);
  const mentions = [...texts.flatMap((text) => parseMentions(text ?? "", originOf(repo))), ...(issue?.blockers ?? [])];
  const all = uniqueReferences([...parent, ...mentions]).filter((it) => !shown.includes(referenceKey(it)));
  const references = all.slice(0, MOST_LINKS);

  const githubFor = (name: string): GitHub =>
    run.connections(sameName(name, repo.name) ? repo.config.name : name).github;
  const found: Linked[] = [];
  for (const reader of new Set(references.map((it) => githubFor(it.repo)))) {
    const linked = await readLinked(
      reader,
      references.filter((it) => githubFor(it.repo) === reader),
    );
    found.push(...linked.filter((item) => item !== null));
  }
  // What the agent reads can end up in its pull request.
  const shareable = found.filter(({ isPrivate }) => repo.isPrivate || !isPrivate);
  const logins = shareable.flatMap((it) => [
    it.author,
    ...it.editors,
    ...it.comments.flatMap(({ author, editor }) => [author, editor]),
  ]);
  const trust = await loadTrust(run, repo, logins);
  const sections = shareable.map((linked) => renderLinked(linked, { ...repo, trust }));
  return {
    text: paragraphs(...sections),
    leftOut: [
      ...(all.length > MOST_LINKS ? [`${count(all.length - MOST_LINKS, "link")} beyond the first ${MOST_LINKS}`] : []),
      ...(shareable.length < found.length ? ["a link into a private repo"] : []),
      ...shareable.flatMap((linked, index) => {
        const name = formatReference(linked);
        if (sections[index] === null) return `${name} (written without write access)`;
        const parts = renderLeftOut(linked, linked.comments, trust, viewer);
        return parts.length > 0 ? `in ${name}, ${parts.join(" and ")}` : [];
      }),
    ],
  };
}

/** The repo's pull request template, from the places where GitHub looks for it. */
async function readTemplate(mirror: Mirror, sha: string): Promise<string | null> {
  const files = await listFilesAt(mirror, sha, ".github", "", "docs");
  const path = files.find((file) => /(^|\/)pull_request_template(\.md|\.txt)?$/i.test(file));
  const template = path && (await readFileAt(mirror, sha, path))?.trim();
  if (!template) return null;
  return paragraphs(
    "## The repo's pull request template",
    "Write `summary` as this template, filled in. Keep its headings, drop its comments, and tick only what is true.",
    fenced(truncate(template, 10_000, TRIMMED)),
  );
}
