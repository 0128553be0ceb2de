// Lessons: what the owner does with ralph's pull request of them, and what must hold of it.
import { git } from "../support/github/world/bare-repo.ts";
import type { Dice } from "./dice.ts";
import { type Deeds, performOne } from "./people.ts";
import { postsOn, pullsOf, type Story } from "./story.ts";

/** Every other request of the owner's states a rule. */
export const statesRule = (word: string | undefined) => /^request-\d*[13579]-/.test(word ?? "");
export const ruleFor = (word: string) => `Always heed ${word}`;

const lessonsPulls = ({ scene }: Story, repo: string) =>
  scene.github.repo(repo).issues.filter(({ pull }) => pull?.headRef.startsWith("ralph/lessons"));

export async function actOnLessons(story: Story, dice: Dice): Promise<void> {
  const { owner } = story.scene;
  for (const repo of story.repos) {
    const open = lessonsPulls(story, repo).find(({ state }) => state === "open");
    if (!open) continue;
    const ref = { repo, number: open.number };
    const deeds: Deeds = {
      "the owner closes it": [1, () => owner.closes(ref)],
      "the owner deletes its rules": [
        1,
        () =>
          owner
            .pushes(repo, open.pull.headRef, { "CLAUDE.md": `Kept at ${story.scene.clock.now()}\n` })
            .catch(() => {}),
      ],
      "the owner leaves it": [2, () => {}],
    };
    await performOne(story, `${repo}#${open.number}`, deeds, dice);
  }
}

export function* lessonViolations(story: Story) {
  for (const repo of story.repos) {
    const pulls = lessonsPulls(story, repo);
    if (pulls.filter(({ state }) => state === "open").length > 1) yield `${repo} has two open pull requests of lessons`;
    const heads = pulls.map(({ pull }) => story.scene.github.repo(repo).refs.get(`refs/heads/${pull.headRef}`));
    const log =
      heads.length > 0
        ? git(story.scene.github.repo(repo).dir, ["log", "--format=", "-p", ...heads, "--", "CLAUDE.md"])
        : "";
    const added = log.match(/(?<=^\+- ).*/gm) ?? [];
    for (const rule of added.filter((it, index) => added.indexOf(it) !== index))
      yield `${repo} was offered twice: ${rule}`;
    // A lesson waits in the database, and a rewritten base holds its pull request.
    if (story.databasesLost > 0 || story.projects[repo].removals.length > 0) continue;
    const wasClosed = pulls.some(({ state }) => state === "closed");
    for (const ticket of story.tickets.filter((it) => it.repo === repo)) {
      const said = pullsOf(story, ticket)
        .flatMap(postsOn)
        .map(({ body }) => body)
        .join("\n");
      for (const { word } of ticket.requests.filter(
        (it) => statesRule(it.word) && said.includes(`Answered ${it.word}`),
      )) {
        const isListed = wasClosed && pulls.some(({ body }) => body.includes(ruleFor(word)));
        if (!added.includes(ruleFor(word)) && !isListed) yield `${repo} was never offered: ${ruleFor(word)}`;
      }
    }
  }
}
