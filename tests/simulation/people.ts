// What the owner, Copilot and CI do, at random.
import { person } from "../support/github/person.ts";
import { findCommit, mergedTree } from "../support/github/world/history.ts";
import { baseTip, pullFiles } from "../support/github/world/pulls.ts";
import type { Dice } from "./dice.ts";
import { isRalphs, keyOf, labelsOf, nameOf, openPullOf, overtake, type Story, type Ticket } from "./story.ts";

/** The file that the owner and the agent both rewrite, to make conflicts. */
export const SHARED = "shared.txt";

type Deeds = Record<string, [weight: number, perform: () => Promise<unknown>]>;

export async function fileIssue(story: Story, dice: Dice): Promise<void> {
  const { owner } = story.scene;
  const repo = dice.pick(story.repos);
  const blocker = (dice.chance(0.25) && dice.pick(story.tickets)) || null;
  const isNative = dice.chance(0.5);
  const body = blocker && !isNative ? `After ${nameOf(blocker)}` : "";
  const { number } = await owner.filesReadyIssue(`Task ${story.tickets.length + 1}`, body, repo);
  const ticket = { repo, number, blocker, releases: 1, withdrawals: [], requests: [], dropped: [], sessions: [] };
  if (blocker && isNative) await owner.marksBlocked(ticket, blocker);
  story.tickets.push(ticket);
  story.note(`${nameOf(ticket)} is filed${blocker ? `, after ${nameOf(blocker)}` : ""}`);
}

/** One of the things that can be done about the issue as it stands. */
export async function actOn(story: Story, ticket: Ticket, dice: Dice): Promise<void> {
  const deeds = { ...issueDeeds(story, ticket), ...pullDeeds(story, ticket, dice) };
  const name = dice.weighted(Object.fromEntries(Object.entries(deeds).map(([key, [weight]]) => [key, weight])));
  if (!name) return;
  story.note(`${nameOf(ticket)}: ${name}`);
  await deeds[name][1]();
  story.scene.clock.advance("2s");
}

const when = (condition: unknown, weight: number) => (condition ? weight : 0);
const lastParking = ({ comments }) => comments.findLast((comment) => isRalphs(comment) && keyOf(comment).parks);
const thumbsUp = ({ scene }: Story, ref, comment) => scene.owner.reacts({ ...ref, id: comment.id, inline: false });

function issueDeeds(story: Story, ticket: Ticket): Deeds {
  const { owner, github } = story.scene;
  const issue = github.issue(ticket);
  if (issue.state !== "open") return {};
  const parking = lastParking(issue);
  const isWaiting = parking && parking === issue.comments.at(-1) && parking.reactions.length === 0;
  const isReady = labelsOf(issue).includes("ready");
  const releasing = (deed) => () => deed(ticket.releases++);
  const withdrawing = (deed) => () => deed(overtake(ticket.sessions));
  const takeBack = async () => {
    await owner.unlabels(ticket, "ready");
    ticket.withdrawals.push(issue.timeline.at(-1).id);
  };
  const approveAgain = async () => {
    if (isReady) await owner.unlabels(ticket, "ready");
    await owner.labels(ticket, "ready");
  };
  return {
    "the owner replies": [when(isWaiting, 14), releasing(() => owner.comments(ticket, "Yes, go on."))],
    "the owner gives 👍": [
      when(isWaiting && keyOf(parking).parks === "needs_decision", 14),
      releasing(() => thumbsUp(story, ticket, parking)),
    ],
    "the owner applies ready again": [2, releasing(approveAgain)],
    "the owner takes ready off": [when(isReady, 1), withdrawing(takeBack)],
    "the owner closes the issue": [1, withdrawing(() => owner.closes(ticket, "completed"))],
    "the owner pushes to main": [2, () => rewriteShared(story, ticket.repo, "main")],
  };
}

/** The push of a ralph that was killed can still land first. The owner then pulls and pushes again. */
function pushOnTop({ scene }: Story, repo: string, branch: string, changes) {
  const push = () => scene.owner.pushes(repo, branch, changes);
  return push().catch(push);
}

function rewriteShared(story: Story, repo: string, branch: string) {
  return pushOnTop(story, repo, branch, { [SHARED]: `The owner's, ${story.scene.github.refMoves.length}\n` });
}

function pullDeeds(story: Story, ticket: Ticket, dice: Dice): Deeds {
  const open = openPullOf(story, ticket);
  if (!open) return {};
  const { owner, github } = story.scene;
  const { repo } = ticket;
  const ref = { repo, number: open.number };
  const { headRef: branch, headSha: head, draft } = open.pull;
  const isMergeable = mergedTree(open.repo, baseTip(open), head) !== null;
  const path = pullFiles(open)[0]?.path;
  const question = lastParking(open);
  const request = () => {
    const word = `request-${ticket.requests.length + 1}-of-${ticket.number}.`;
    ticket.requests.push({ pull: open.number, word });
    return `Please see to ${word}`;
  };
  const inline = (body: string) => ({ comments: [{ path, body, subject_type: "file" as const }] });
  const overtaking = (deed) => () => deed(overtake(ticket.sessions));
  const ownFile = () => ({ [`owner-${github.refMoves.length}.txt`]: "The owner's\n" });
  const forcePush = () => {
    ticket.dropped.push({ branch, sha: head });
    return owner.pushes(repo, branch, ownFile(), { from: findCommit(open.repo, `${head}~1`), force: true });
  };
  const copilot = person(github, "copilot-pull-request-reviewer[bot]");
  const redCi = () => owner.setsStatus(repo, head, "failure", { description: dice.pick(["Lint", "Types", "Tests"]) });
  return {
    "the owner comments on the pull request": [4, () => owner.comments(ref, request())],
    "the owner reviews": [when(path, 4), () => owner.reviews(ref, { ...inline(request()), body: request() })],
    "the owner gives 👍 on the pull request": [
      when(question && keyOf(question).parks === "needs_decision" && question.reactions.length === 0, 10),
      () => thumbsUp(story, ref, question),
    ],
    "Copilot reviews": [when(path, 3), () => copilot.reviews(ref, { ...inline("A typo."), body: "One finding." })],
    "CI fails": [3, redCi],
    "the owner pushes to main": [4, () => rewriteShared(story, repo, "main")],
    "the owner pushes to the branch": [2, () => pushOnTop(story, repo, branch, ownFile())],
    "the owner pushes a rival change": [1, overtaking(() => rewriteShared(story, repo, branch))],
    "the owner force-pushes": [2, overtaking(forcePush)],
    "the owner merges": [
      when(isMergeable && !draft, 4),
      overtaking(() => owner.merges(ref, dice.pick(["merge", "squash"] as const))),
    ],
    "the owner closes the pull request": [1, overtaking(() => owner.closes(ref))],
  };
}
