// Builds what the planner reads from a few short parts, such as `issue(1, ready, asks, says("yes"))`.
import { expect } from "vitest";
import type { Snapshot } from "../../src/model/snapshot.ts";
import type { Plan } from "../../src/model/task.ts";
import { parseDependencies } from "../../src/plan/parse-dependencies.ts";
import { originOf } from "../../src/plan/parse-references.ts";
import { planPolicy } from "../../src/plan/plan-window.ts";
import { planWork } from "../../src/plan/plan-work.ts";
import { type PostKey, renderPost } from "../../src/posts/post.ts";
import { read } from "../config/read.ts";

export const APP = "acme/app";
export const MINUTE = 60_000;
/** A Tuesday evening, when the default window is open. */
export const NOW = Date.parse("2026-03-10T20:00Z");
/** The Wednesday after, when it is closed. */
export const NOON = Date.parse("2026-03-11T12:00Z");
export const COPILOT = "copilot-pull-request-reviewer[bot]";
/** The tips of every pull request's branch and of its base. */
export const [HEAD, BASE] = ["head", "base"];

/** A login that is not listed here is one whose permission GitHub did not give. */
const TRUST = new Map([
  ...["owner", "colleague", "listed[bot]", "second[bot]"].map((login) => [login, true] as const),
  ...["stranger", "deploy[bot]", COPILOT].map((login) => [login, false] as const),
]);

/** When the nth step of an issue or a pull request happens. Steps are a minute apart, and began a day ago. */
export const timeOfStep = (step: number) => NOW - 24 * 60 * MINUTE + step * MINUTE;

/** Something that happens to an issue or a pull request, or fields to set on it. The third step of #1 has the id "1.3". */
type Step = ((subject, stamp: { id: string; at: number }) => unknown) | object;

function withSteps(subject, steps: Step[]) {
  for (const [index, step] of steps.entries()) {
    if (typeof step !== "function") Object.assign(subject, step);
    else step(subject, { id: `${subject.number}.${index + 1}`, at: timeOfStep(index + 1) });
  }
  return subject;
}

const basics = (part: string, number: number) => ({
  ...{ part, repo: APP, id: `${part}-${number}`, number, title: `Title ${number}`, body: "", author: "owner" },
  ...{ url: `https://github.com/${APP}/issues/${number}`, createdAt: timeOfStep(0) },
  ...{ labels: [], events: [], comments: [], thumbs: [] },
});

/** An open issue with no labels. */
export function issue(number: number, ...steps: Step[]) {
  const fields = { isOpen: true, edits: [], blockers: [], hiddenBlockers: 0, subIssues: [], pulls: [] };
  return withSteps({ ...basics("issue", number), ...fields }, steps);
}

/** An open pull request of ralph's that needs nothing. #11 is for issue #1, #12 for #2, and so on. */
export function pull(number: number, ...steps: Step[]) {
  const fields = {
    ...{ issue: number - 10, branch: `ralph/${number - 10}`, state: "OPEN", version: "", isCrossRepository: false },
    ...{ head: HEAD, base: "main", baseTip: { sha: BASE, committedAt: 0 }, baseAtPush: BASE, baseQuietSince: 0 },
    headLateSince: null,
    ...{ mergeable: "MERGEABLE", checks: null, ci: { kind: "passed" }, autoMerge: false, isDraft: false },
    ...{ reviews: [], threads: [], handled: new Set() },
  };
  return withSteps({ ...basics("pull", number), ...fields }, steps);
}

/** An unfinished job for an issue, with only the fields that the planner reads. */
export function job(number: number, { kind = "implement", pull = null, ...fields } = {}) {
  const { title, url } = basics("issue", number);
  const spec = { kind, issue: number, title, url, purpose: "new", settings: {} };
  const progress = { startedAt: timeOfStep(0), stage: { kind: "attempt", role: { kind } }, backoff: null };
  return { part: "job", repo: APP, spec, branch: { pull }, ...progress, ...fields };
}

/** The job that tries a refused push again. */
export const probe = (number: number, backoff) => job(number, { part: "probe", stage: { kind: "check" }, backoff });

/** An issue that others may wait for. `state` is that of a `Target`, or "missing" or "unreadable". */
export function target(
  number: number,
  state: string,
  { repo = APP, waitsFor = [], partialPulls = [], ...fields } = {},
) {
  const found = { repo, number, state, isPrivate: false, duplicateOf: null, body: "", blockers: [], pulls: [] };
  const awaited = ["missing", "unreadable"].includes(state)
    ? { kind: state }
    : {
        kind: "found",
        dependency: { ...found, restarts: [], ...fields },
        waitsFor: waitsFor.map(reference),
        partialPulls,
      };
  return { part: "target", key: `${repo}#${number}`, awaited };
}

export const reference = (number: number) => ({ repo: APP, number, isPrivate: false });

/** A failure a minute ago, whose wait ends at 20:05. */
export const BACKOFF = { since: 0, at: NOW - MINUTE, failures: 1, until: NOW + 5 * MINUTE, detail: "It failed." };

export function labelled(label: string, actor: string | null = "owner"): Step {
  return (subject, stamp) => {
    subject.labels = [...new Set([...subject.labels, label])];
    subject.events.push({ kind: "labeled", ...stamp, actor, label });
  };
}

export function unlabelled(label: string): Step {
  return (subject, stamp) => {
    subject.labels = subject.labels.filter((name) => name !== label);
    subject.events.push({ kind: "unlabeled", ...stamp, actor: "owner", label });
  };
}

export function renames(actor: string): Step {
  return (subject, stamp) => subject.events.push({ kind: "renamed", ...stamp, actor, label: null });
}

export function edits(editor: string): Step {
  return (subject, { at }) => subject.edits.push({ editor, at });
}

const comment = ({ id, at }, body: string, author: string) => ({
  ...{ id, fullDatabaseId: id, url: `https://github.com/comments/${id}`, body, createdAt: at },
  ...{ author, editor: null, publishedAt: null, lastEditedAt: null, isMinimized: false },
});

export function says(body: string, author = "owner", fields = {}): Step {
  return (subject, stamp) => subject.comments.push({ ...comment(stamp, body, author), ...fields });
}

/** A comment of ralph's, with its hidden key. */
export const posts = (key: Partial<PostKey> = {}) => says(renderPost({ key: "post", ...key }, "From ralph"));

/** A 👍 on the latest comment. */
export function thumbsUp(login = "owner"): Step {
  return (subject) => subject.thumbs.push([subject.comments.at(-1).id, [login]]);
}

export function reviews(state: string, body: string, author = "owner"): Step {
  return (subject, stamp) => subject.reviews.push({ ...comment(stamp, body, author), state });
}

/** One review that starts a thread for each of `bodies`. In step "11.1", their ids are "11.1.1", "11.1.2" and so on. */
export function commentsInline(bodies: string[], author = "owner", fields = {}): Step {
  return (subject, { id, at }) => {
    for (const [index, body] of bodies.entries()) {
      const first = { ...comment({ id: `${id}.${index + 1}`, at }, body, author), diffHunk: "@@", review: { id } };
      subject.threads.push({
        isResolved: false,
        isOutdated: false,
        path: "a.ts",
        line: 1,
        comments: [first],
        ...fields,
      });
    }
  };
}

/** A reply in the latest thread. */
export function repliesInline(body: string, author = "owner", fields = {}): Step {
  return ({ threads }, stamp) =>
    threads
      .at(-1)
      .comments.push({ ...comment(stamp, body, author), diffHunk: "@@", review: { id: stamp.id }, ...fields });
}

/** ralph's pull request for this issue, #11 for #1, is closed or merged. */
export function pullEnds(state: "CLOSED" | "MERGED", fields = {}): Step {
  return ({ number, pulls }, { at }) => {
    const own = { number: number + 10, branch: `ralph/${number}`, author: "owner", isCrossRepository: false };
    pulls.push({ ...own, state, closedAt: at, ...fields });
  };
}

/** The ids of the comments and rounds on a pull request that are dealt with. */
export const handled = (...ids: string[]) => ({ handled: new Set(ids) });

/** A job ends by parking its issue or pull request: a post, the label, and `ready` taken off. */
function parks(role: PostKey["parks"], label: string): Step {
  const steps = [posts({ parks: role }), labelled(label), unlabelled("ready")] as ((...args) => unknown)[];
  return (subject, stamp) => steps.map((step) => step(subject, stamp));
}

export const ready = labelled("ready");
export const asks = parks("needs_decision", "needs-decision");
export const fails = parks("needs_attention", "needs-attention");

/**
 * Each part is an `issue`, a `pull`, a `job`, a `probe`, a `target`, or an object with any of the settings below.
 * `config` is YAML, `forcedAt` is when a run with --now began, and `everyRepo` has fields to set on each repo.
 */
export function build(parts) {
  const settings = Object.assign({}, ...parts.filter(({ part }) => !part));
  const { now = NOW, config: yaml = "", forcedAt = null, burstMs = 0, troubles = [], everyRepo = {} } = settings;
  const config = read(yaml, [APP, "acme/site"]);
  const repos = config.repos.map((repoConfig) => {
    const { name } = repoConfig;
    const own = (kind: string) => parts.filter(({ part, repo }) => part === kind && repo === name);
    const url = `https://github.com/${name}`;
    const origin = originOf({ name, url });
    return {
      ...{ id: `id-of-${name}`, name, url, sshUrl: "", isPrivate: false, isArchived: false, hasIssuesEnabled: true },
      ...{
        viewerPermission: "ADMIN",
        viewer: { login: "owner", earlier: [] },
        config: repoConfig,
        labels: config.labels,
        missingLabels: [],
      },
      issues: own("issue").map((it) => ({ ...it, dependencies: parseDependencies(it.body, origin) })),
      pulls: own("pull"),
      openJobs: own("job"),
      thumbs: new Map([...own("issue"), ...own("pull")].flatMap(({ thumbs }) => thumbs)),
      ...{
        trust: TRUST,
        backoff: null,
        unreadable: [],
        endedPulls: own("ended"),
        interruptedAt: new Map(),
        issueBackoffs: new Map(),
        probes: own("probe"),
        ...everyRepo,
      },
    };
  });
  const targets = parts.filter(({ part }) => part === "target").map(({ key, awaited }) => [key, awaited]);
  const snapshot: Snapshot = { now, repos, troubles, awaited: new Map(targets) };
  return { snapshot, policy: planPolicy({ ...config.schedule, timezone: "UTC" }, now, forcedAt, burstMs) };
}

export function planOf(parts): Plan {
  const { snapshot, policy } = build(parts);
  return planWork(snapshot, policy);
}

/** The queue in order and then the holds, as in "revise #11, implement #2, #3 backlog". */
function summarize({ queue, holds }: Plan): string {
  const name = (repo: string, number: number | null) => (repo === APP ? "" : repo) + (number ? `#${number}` : "");
  return [
    ...queue.map(({ kind, repo, number }) => `${kind} ${name(repo.name, number)}`),
    ...holds.map(({ repo, number, reason }) => `${name(repo, number)} ${reason}`),
  ].join(", ");
}

/** A name, the parts of a snapshot, the summary of its whole plan, and fields of the plan's first task or else hold. */
export type Row = [name: string, parts: object[], summary: string, fields?: object];

export function checkRow([, parts, summary, fields = {}]: Row): void {
  const plan = planOf(parts);
  expect(summarize(plan)).toBe(summary);
  expect(plan.queue[0] ?? plan.holds[0] ?? {}).toMatchObject(fields);
}

/** For a row's fields: the hold's explanation contains `text`. */
export const saying = (text: string) => ({ detail: expect.stringContaining(text) });
