// Chains of issues for the stories about stacks.
import { bash } from "./model/turns.ts";
import { factsOf } from "./pull-world.ts";
import { APP, done, type Scene } from "./scene.ts";

/** What each issue waits for, by its number less one. */
export const CHAIN = [[], [1], [2], [3], [4]];
export const DIAMOND = [[], [1], [1], [2, 3]];

/**
 * Step N adds `step-N.txt`, and a line to `list.txt` unless it is a side of the diamond. Step 2 deletes a file that
 * step 1 made. After a squash, a plain merge would conflict in the list and bring that file back.
 */
function workOf(step: number, shape: number[][]): string {
  const isSide = shape === DIAMOND && step === 3;
  return [
    `echo ${step} > step-${step}.txt`,
    !isSide && `echo ${step} >> list.txt`,
    step === 1 && "echo old > scaffold.txt",
    step === 2 && "rm scaffold.txt",
    `git add -A && git commit -qm 'Step ${step}'`,
  ]
    .filter(Boolean)
    .join(" && ");
}

/** What the first three steps of a chain change, for `plantChain`. */
export const STEPS = [
  { "step-1.txt": "1\n", "list.txt": "1\n", "scaffold.txt": "old\n" },
  { "step-2.txt": "2\n", "list.txt": "1\n2\n", "scaffold.txt": null },
  { "step-3.txt": "3\n", "list.txt": "1\n2\n3\n" },
];

/** Switches stacks on, files the issues, and scripts the session of each. */
export async function filesChain({ owner, ralph, model }: Scene, shape: number[][]) {
  ralph.configure({ stack: 4, review: { settle: "15m" } });
  ralph.configureRepo(APP, { verify: "test ! -e broken" });
  model.answer((prompt) => [bash(workOf(Number(/on the branch `ralph\/(\d+)/.exec(prompt)[1]), shape)), done()]);
  const issues = [];
  for (const [index, after] of shape.entries())
    issues.push(await owner.filesReadyIssue(`Step ${index + 1}`, after.map((it) => `After #${it}`).join("\n")));
  return issues;
}

/** The pull requests after one run, the lowest first. */
export async function buildsChain(scene: Scene, shape: number[][]) {
  await filesChain(scene, shape);
  await scene.ralph.runs();
  return scene.owner.pulls(APP);
}

/**
 * Like `buildsChain`, but with no run: it opens a pull request for each of `changes` itself. Their bodies have only the
 * hidden markers that say what each builds on and that it passed `verify`.
 */
export async function plantChain(scene: Scene, changes) {
  const { owner } = scene;
  const issues = await filesChain(scene, CHAIN.slice(0, changes.length));
  const pulls = [];
  for (const [index, issue] of issues.entries()) {
    const branch = `ralph/${issue.number}-step-${issue.number}`;
    const from = pulls.at(-1)?.sha;
    const sha = await owner.pushes(APP, branch, changes[index], { from });
    const stack = { below: pulls.map(({ number, sha }) => ({ number, head: sha })), from };
    const note = from ? `<!-- ralph:stack ${JSON.stringify(stack)} -->\n<!-- /ralph:stack -->\n\n` : "";
    const body = `🤖 ralph (nightly loop)\n\n${note}Closes #${issue.number}\n\n${factsOf(sha)}`;
    pulls.push(await owner.opensPull(APP, branch, { title: issue.title, body, draft: index > 0 }));
    await owner.unlabels(issue, "ready");
  }
  return pulls;
}

/** The files that GitHub shows as a pull request's change. */
export async function filesOf({ owner }: Scene, { number }): Promise<string[]> {
  const files = await owner.rest<{ filename: string }[]>("GET", `/repos/${APP}/pulls/${number}/files`);
  return files.map(({ filename }) => filename).sort();
}

export const forcedPushes = ({ github }: Scene) =>
  github.refMoves.filter(({ byPerson, forced }) => !byPerson && forced);
