// What the owner, Copilot and CI do, at random.
import { setTimeout as sleep } from "node:timers/promises";
import { person } from "../support/github/person.ts";
import { findCommit, mergedTree } from "../support/github/world/history.ts";
import { baseTip, catchUp, pullFiles } from "../support/github/world/pulls.ts";
import { findRemoved } from "./bases.ts";
import type { Dice } from "./dice.ts";
import { baseOf, isRalphs, keyOf, labelsOf, nameOf, openPullOf, overtake, type Story, type Ticket } from "./story.ts";

/** The file that the owner and the agent both rewrite, to make conflicts. */
export const SHARED = "shared.txt";

export type Deeds = Record<string, [weight: number, perform: () => unknown]>;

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
export function actOn(story: Story, ticket: Ticket, dice: Dice): Promise<void> {
  return performOne(story, nameOf(ticket), { ...issueDeeds(story, ticket), ...pullDeeds(story, ticket, dice) }, dice);
}

export async function performOne(story: Story, subject: string, deeds: Deeds, dice: Dice): Promise<void> {
  const name = dice.weighted(Object.fromEntries(Object.entries(deeds).map(([key, [weight]]) => [key, weight])));
  if (!name) return;
  story.note(`${subject}: ${name}`);
  await deeds[name][1]();
  story.scene.clock.advance("2s");
}

export async function closeIssue({ scene }: Story, ticket: Ticket): Promise<void> {
  await scene.owner.closes(ticket, "completed");
  overtake(ticket.sessions);
}

export const when = (condition: unknown, weight: number) => (condition ? weight : 0);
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
    // Not simply the last event: ralph's board may mention the issue in the same moment.
    ticket.withdrawals.push(issue.timeline.findLast(({ type }) => type === "UnlabeledEvent").id);
  };
  const { refs } = github.repo(ticket.repo);
  const branch = /Delete the branch/.test(parking?.body) && /\[(ralph\/\S+)\]/.exec(parking.body)?.[1];
  const startAfresh = async () => {
    await owner.deletesBranch(ticket.repo, branch);
    await owner.comments(ticket, "Deleted.");
  };
  return {
    "the owner replies": [when(isWaiting, 14), releasing(() => owner.comments(ticket, "Yes, go on."))],
    "the owner gives 👍": [
      when(isWaiting && keyOf(parking).parks === "needs_decision", 14),
      releasing(() => thumbsUp(story, ticket, parking)),
    ],
    "the owner applies ready again": [2, releasing(() => approveAgain(story, ticket))],
    "the owner deletes the branch and replies": [
      when(isWaiting && refs.has(`refs/heads/${branch}`), 30),
      releasing(startAfresh),
    ],
    "the owner takes ready off": [when(isReady, 1), withdrawing(takeBack)],
    "the owner closes the issue": [1, () => closeIssue(story, ticket)],
    "the owner pushes to the base": [2, () => rewriteShared(story, ticket.repo, baseOf(story, ticket.repo))],
  };
}

async function approveAgain({ scene: { owner, github } }: Story, ticket: Ticket): Promise<void> {
  if (labelsOf(github.issue(ticket)).includes("ready")) await owner.unlabels(ticket, "ready");
  await owner.labels(ticket, "ready");
}

/** The push of a ralph that was killed can still land first. The owner then waits a moment, and pushes again. */
function pushOnTop({ scene }: Story, repo: string, branch: string, changes) {
  const push = () => scene.owner.pushes(repo, branch, changes);
  return push().catch(() => sleep(200).then(push));
}

function rewriteShared(story: Story, repo: string, branch: string) {
  return pushOnTop(story, repo, branch, { [SHARED]: `The owner's, ${story.scene.github.refMoves.length}\n` });
}

function pullDeeds(story: Story, ticket: Ticket, dice: Dice): Deeds {
  const open = openPullOf(story, ticket);
  if (!open) return {};
  // A person is slower than a head that lags.
  catchUp(open);
  const { owner, github } = story.scene;
  const { repo } = ticket;
  const ref = { repo, number: open.number };
  const { headRef: branch, headSha: head, draft } = open.pull;
  const isMergeable = mergedTree(open.repo, baseTip(open), head) !== null;
  // An owner who merged these would bring them back, through no fault of ralph's.
  const holdsRemoved = findRemoved(story, repo, head, story.projects[repo].removals);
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
  const startAgain = async () => {
    ticket.releases++;
    await owner.closes(ref);
    await approveAgain(story, ticket);
  };
  const isAskedToClose =
    /close the pull request and apply/.test(question?.body) && github.issue(ticket).state === "open";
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
    "the owner pushes to the base": [4, () => rewriteShared(story, repo, baseOf(story, repo))],
    "the owner pushes to the branch": [2, () => pushOnTop(story, repo, branch, ownFile())],
    "the owner pushes a rival change": [1, overtaking(() => rewriteShared(story, repo, branch))],
    "the owner force-pushes": [2, overtaking(forcePush)],
    "the owner merges": [
      when(isMergeable && !draft && !holdsRemoved, 4),
      overtaking(() => owner.merges(ref, dice.pick(["merge", "squash"] as const))),
    ],
    "the owner closes the pull request": [1, overtaking(() => owner.closes(ref))],
    "the owner closes the pull request and applies ready": [when(isAskedToClose, 25), overtaking(startAgain)],
  };
}
