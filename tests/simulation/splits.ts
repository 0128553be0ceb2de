// Splits: the agent's proposal, the parts that ralph files, and what must hold of them.
import { keyOf, labelsOf, type Session, type Story, type Ticket } from "./story.ts";

export function proposedParts({ name }: Session) {
  return [
    { title: `First half of ${name}`, body: "One half." },
    { title: `Second half of ${name}`, body: "The other.", after: [0] },
  ];
}

const partsIn = ({ scene }: Story, repo: string) => scene.github.repo(repo).issues.filter((it) => keyOf(it).parent);

/** From then on, the owner and the invariants treat a part as any other issue. */
export function adoptParts(story: Story): void {
  for (const repo of story.repos) {
    const ticketOf = (number) => story.tickets.find((it) => it.repo === repo && it.number === Number(number));
    for (const { number, body } of partsIn(story, repo).filter((it) => !ticketOf(it.number))) {
      const blocker = ticketOf(/^After #(\d+)$/m.exec(body)?.[1]) ?? null;
      story.tickets.push({
        repo,
        number,
        blocker,
        releases: 1,
        withdrawals: [],
        requests: [],
        dropped: [],
        sessions: [],
      });
    }
  }
}

/** Whether ralph has filed the issue's parts, and nothing has been asked of the issue itself since they ended. */
export function isSplitParent({ scene }: Story, ticket: Ticket): boolean {
  const key = scene.github
    .issue(ticket)
    .comments.map(keyOf)
    .findLast(({ key }) => key);
  const labels = labelsOf(scene.github.issue(ticket));
  return Boolean(key?.filed) || (Boolean(key?.key.endsWith("/closed")) && labels.length === 0);
}

export function* splitViolations(story: Story, ticket: Ticket, reasons: string) {
  const issue = story.scene.github.issue(ticket);
  const parts = partsIn(story, ticket.repo).filter((it) => keyOf(it).parent === ticket.number);
  if (new Set(parts.map(({ title }) => title)).size < parts.length) yield "has a part that was filed twice";
  for (const part of parts) {
    const proposal = issue.comments.find(({ nodeId }) => keyOf(part).key.startsWith(`${nodeId}/`));
    const isReadyAgain = issue.timeline.some(
      (it) => it.type === "LabeledEvent" && it.label.name === "ready" && it.createdAt >= proposal.createdAt,
    );
    if (proposal.reactions.length === 0 && !isReadyAgain) yield `#${part.number} was filed, and nobody accepted it`;
    if (part.parent !== issue) yield `#${part.number} is not its sub-issue`;
  }
  if (issue.state === "closed" || !isSplitParent(story, ticket)) return;
  const { filed } = keyOf(issue.comments.findLast((it) => keyOf(it).filed));
  if (filed.parts.length !== 2) yield `has ${filed.parts.length} of its 2 parts`;
  const hasEnded = issue.comments.some((it) => keyOf(it).key === `${filed.proposal}/closed`);
  if (!hasEnded && reasons !== "parts-open") yield `waits for its parts, but is held for "${reasons}"`;
  if (!hasEnded && parts.every(({ state }) => state === "closed")) yield "was never told that its last part is closed";
}
