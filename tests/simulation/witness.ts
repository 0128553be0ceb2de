// What must hold of each push and post, judged at the moment when ralph makes it.
import type { LoggedRequest } from "../support/github/exchange.ts";
import { findCommit, isAncestor } from "../support/github/world/history.ts";
import { pullsOf } from "../support/github/world/world.ts";
import { findRemoved } from "./bases.ts";
import type { Project, Removal, Story } from "./story.ts";

type Body = { body?: string; variables?: Record<string, string>; updates?: { ref: string; to: string }[] };

/** Watches the next run. Call it after arming the upsets, so that one at the same request comes first. */
export function watchRun(story: Story): { noteSession(repo: string, issue: number): void } {
  const { github } = story.scene;
  const firstMove = github.refMoves.length;
  const atStart = new Map(Object.values(story.projects).map(({ name, removals }) => [name, [...removals]]));
  const shownHeads = new Map(
    story.repos.flatMap((repo) => pullsOf(github.repo(repo))).map((it) => [it, [it.pull.headSha, tipOf(it)]]),
  );
  // By issue. ralph has to look at the base before it pushes, and that look comes after any session.
  const knowable = new Map<string, Removal[]>();
  const noteLook = (repo: string, issue: number | string) =>
    void knowable.set(`${repo}#${issue}`, [...story.projects[repo].removals]);

  function* judgePush(repo: string, { updates }: Body) {
    for (const { ref, to } of updates.filter((it) => github.repo(repo).refs.get(it.ref) === it.to)) {
      const removals = knowable.get(`${repo}#${/ralph\/(\d+)/.exec(ref)?.[1]}`) ?? atStart.get(repo);
      const removed = findRemoved(story, repo, to, removals);
      if (removed) yield `ralph pushed ${removed} back, to ${ref} in ${repo}`;
    }
  }

  /** ralph may have read any head that the pull request had during this run. */
  function* judgeOffers(text: string) {
    for (const { repo, number, isQuick } of listOffers(text)) {
      const pull = pullsOf(github.repo(repo)).find((it) => it.number === number);
      const moves = github.refMoves.slice(firstMove).filter((it) => it.repo === repo && it.to);
      const pushed = moves.filter(({ ref }) => ref === `refs/heads/${pull.pull.headRef}`).map(({ to }) => to);
      const heads = [...(shownHeads.get(pull) ?? []), pull.pull.headSha, ...pushed].filter(Boolean);
      if (heads.every((head) => findRemoved(story, repo, head, atStart.get(repo))))
        yield `${repo}#${number} is offered as a merge, though it holds removed commits`;
      if (isQuick && !heads.some((head) => countRuns(story.projects[repo], "verify", head, true) > 0))
        yield `${repo}#${number} is offered as a quick merge, though verify never passed on its head`;
    }
  }

  function before({ path, write, body }: LoggedRequest): void {
    const { variables, body: text } = (body ?? {}) as Body;
    if (variables?.target && variables.branch) noteLook(`${variables.owner}/${variables.name}`, variables.number);
    if (!write || !text) return;
    const project = story.projects[/^\/repos\/([^/]+\/[^/]+)/.exec(path)[1]];
    story.violations.push(...judgeVerdicts(story, project, text), ...judgeOffers(text));
  }
  const afterPush = ({ path, body }) => story.violations.push(...judgePush(/^\/(.+)\.git\//.exec(path)[1], body));
  const always = { times: Number.POSITIVE_INFINITY };
  github.intercept({}, { kind: "before", run: before }, always);
  github.intercept("git push", { kind: "after", run: afterPush }, always);
  return { noteSession: noteLook };
}

const tipOf = ({ repo, pull }) => repo.refs.get(`refs/heads/${pull.headRef}`);

/** The pull requests that a digest's plan numbers for merging. */
function listOffers(text: string) {
  return text
    .split(/^(?=#### )/m)
    .filter((section) => /^#### (🟢|🟡)/u.test(section))
    .flatMap((section) =>
      [...section.matchAll(/^\d+\. \[#\d+\]\(\S*\/([^/]+\/[^/]+)\/pull\/(\d+)\)/gm)].map(([, repo, number]) => ({
        ...{ repo, number: Number(number) },
        isQuick: section.includes("🟢"),
      })),
    );
}

function countRuns({ commands }: Project, command: string, sha: string, passed: boolean): number {
  return commands.listRuns().filter((it) => it.command === command && it.sha.startsWith(sha) && it.passed === passed)
    .length;
}

/** Each verdict in a post, against the record that the commands keep themselves. */
function* judgeVerdicts(story: Story, project: Project, text: string) {
  const passed = (sha: string) => countRuns(project, "verify", sha, true) > 0;
  const failed = (sha: string) => countRuns(project, "verify", sha, false) > 0;
  const isBacked = {
    "Verified:": passed,
    "Verified, but flaky:": (sha) => passed(sha) && failed(sha),
    "Verification failed:": (sha, how) => (how ? countRuns(project, "setup", sha, false) > 0 : failed(sha)),
    "Not verified: the base fails too.": (sha) => failed(sha) && failedOnBaseOf(story, project, sha),
  };
  for (const [, verdict, rest] of text.matchAll(/\*\*((?:Verif|Not verified: the base)[^*]*)\*\*(.*)/g)) {
    const [, sha, how] = / on ([\da-f]{7})\b( \(setup failed)?/.exec(rest) ?? [];
    if (!sha || !isBacked[verdict]?.(sha, how)) yield `no run in ${project.name} backs "${verdict}" on ${sha}`;
  }
  for (const [, sha] of text.matchAll(/"verified":"(\w+)"/g))
    if (!passed(sha)) yield `no run in ${project.name} backs the hidden "verified" on ${sha}`;
}

/** Whether `verify` failed on a commit that was once the tip of the base, and that `sha` is built on. */
function failedOnBaseOf({ scene: { github } }: Story, project: Project, sha: string): boolean {
  const repo = github.repo(project.name);
  const head = findCommit(repo, sha);
  return github.refMoves
    .filter((move) => move.repo === project.name && move.to && !move.ref.startsWith("refs/heads/ralph/"))
    .some(({ to }) => countRuns(project, "verify", to, false) > 0 && (!head || isAncestor(repo, to, head)));
}
