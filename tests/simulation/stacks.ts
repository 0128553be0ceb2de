// Stacks: issues that are built on unmerged pull requests, and what must hold of them.
import { isAncestor } from "../support/github/world/history.ts";
import type { Pull } from "../support/github/world/model.ts";
import { diceFor } from "./dice.ts";
import { keyOf, labelsOf, nameOf, openPullOf, type Project, pullsOf, type Story, type Ticket } from "./story.ts";

/** Three more issues in the repo, as a chain or with a fork. */
export async function fileChain(story: Story, { name: repo }: Project): Promise<void> {
  const dice = diceFor(story.seed, "chain", repo);
  const chain: Ticket[] = [];
  for (let step = 1; step <= 3; step++) {
    const blocker = chain.at(dice.chance(0.25) ? 0 : -1) ?? null;
    const { number } = await story.scene.owner.filesReadyIssue(
      `Step ${step}`,
      blocker ? `After #${blocker.number}` : "",
      repo,
    );
    const history = { releases: 1, withdrawals: [], requests: [], dropped: [], sessions: [] };
    chain.push({ repo, number, blocker, isInChain: true, ...history });
  }
  story.tickets.push(...chain);
  story.note(`${chain.map(nameOf).join(", ")} are filed as a chain`);
}

/** Whether the issue may be built although its blocker is open. The owner may close that pull request at any moment. */
export function mayStack(story: Story, { repo, blocker }: Ticket): boolean {
  return story.projects[repo].stacks && blocker?.repo === repo && pullsOf(story, blocker).length > 0;
}

/** Whether ralph itself closed the pull request, to build its issue again. */
export function wasReplaced({ scene }: Story, ticket: Ticket, pull: number): boolean {
  return scene.github.issue(ticket).comments.some((comment) => keyOf(comment).replaces === pull);
}

const belowOf = ({ body }: Pull) => JSON.parse(/<!-- ralph:stack (\{.*\}) -->/.exec(body)?.[1] ?? "{}").below ?? [];

export function* stackViolations(story: Story, ticket: Ticket, reasonsFor: (pull: number) => string) {
  const open = openPullOf(story, ticket);
  if (!open) return;
  const { repo, number, pull } = open;
  if (pull.baseRef !== repo.defaultBranch) yield `#${number} does not target the base`;
  for (const held of belowOf(open)) {
    const lower = story.scene.github.issue({ repo: ticket.repo, number: held.number }) as Pull;
    if (lower.state === "open" && !pull.draft) yield `#${number} is no draft, and #${held.number} is open`;
    const isFollowed = lower.state === "open" && isAncestor(repo, lower.pull.headSha, pull.headSha);
    if (!isFollowed && !reasonsFor(number)) yield `#${number} has not followed #${held.number}, for no stated reason`;
  }
  if (reasonsFor(number) === "stack-broken" && !labelsOf(open).includes("needs-attention"))
    yield `#${number} holds dropped commits, and is not parked`;
}

/** How many pull requests were opened on top of others. */
export function countStacked({ scene }: Story): number {
  return scene.github.writes().filter(({ body }) => body?.head && body.body?.includes("ralph:stack")).length;
}
