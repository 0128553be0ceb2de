// What the model does in each session, at random.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { bash, misbehave, planLimit, report, say, type Turn } from "../support/model/turns.ts";
import { BROKEN } from "./commands.ts";
import { type Dice, diceFor } from "./dice.ts";
import { ruleFor, statesRule } from "./lessons.ts";
import { SHARED } from "./people.ts";
import { adoptParts, proposedParts } from "./splits.ts";
import { mayStack } from "./stacks.ts";
import { nameOf, openPullOf, overtake, pullsOf, type Session, type Story, type Ticket } from "./story.ts";

/** A chance for the round to step in. It may return a turn to play. */
export type Interlude = (moment: "working" | "reporting", ticket: Ticket, session: Session) => unknown;

const ENDINGS = { done: 24, question: 7, blocked: 2, silence: 1, crash: 1, "plan limit": 1 };

export function scriptSession(story: Story, prompt: string, interlude: Interlude): Turn[] {
  const [, repo, number] = /Repository (\S+), on the branch `ralph\/(\d+)/.exec(prompt);
  adoptParts(story);
  const ticket = story.tickets.find((it) => it.repo === repo && it.number === Number(number));
  const session = beginSession(story, ticket, prompt);
  const dice = diceFor(story.seed, session.name);
  const maySplit = session.kind === "implement" && !prompt.includes("Do not split this issue");
  // Only finished work is built on, so with the usual luck few chains would get a second member.
  const goesWell = !!ticket.isInChain && session.kind === "implement" && dice.chance(0.9);
  const ending = goesWell ? "done" : dice.weighted({ ...ENDINGS, split: maySplit ? 5 : 0 });
  if (session.kind === "second-look") return scriptSecondLook(story, ticket, session, interlude);
  const steps = workOf(session, prompt, dice, goesWell);
  story.note(`${nameOf(ticket)}: ${session.name} (${session.kind}) will end in ${ending}, after: ${steps.join("; ")}`);
  const noteCommit = ({ toolResults }) => {
    session.commit = /^[\da-f]{40}$/m.exec(toolResults.at(-1).text)?.[0] ?? null;
  };
  return [
    bash([...steps, "git add -A", `git commit -qm ${session.name}`, "git rev-parse HEAD"].join(" && ")),
    noteCommit,
    () => interlude("working", ticket, session),
    ...endingOf(ending, session, prompt, () => interlude("reporting", ticket, session)),
  ];
}

function scriptSecondLook(story: Story, ticket: Ticket, session: Session, interlude: Interlude): Turn[] {
  const ending = diceFor(story.seed, session.name).weighted({ fix: 5, show: 3, crash: 1, "plan limit": 1 });
  story.note(`${nameOf(ticket)}: ${session.name} (${session.kind}) will end in ${ending}`);
  const findings = [{ path: SHARED, problem: `Report of ${session.name}.`, fix: ending === "fix" }];
  const last = { crash: misbehave({ do: "crash", stderr: "Out of memory" }), "plan limit": planLimit() }[ending];
  return [
    () => interlude("working", ticket, session),
    ...(last ? [last] : [() => interlude("reporting", ticket, session), report({ findings })]),
  ];
}

function beginSession(story: Story, ticket: Ticket, prompt: string): Session {
  const verb = /^# (\w+)/.exec(prompt)[1].toLowerCase();
  const kind = (verb === "take" ? "second-look" : verb) as Session["kind"];
  const session = {
    name: `session-${ticket.repo.split("/")[1]}-${ticket.number}-${ticket.sessions.length + 1}`,
    kind,
    cause: `${kind} ${causeOf(story, ticket, kind, prompt)}, with ${story.databasesLost} databases lost`,
    ...{ commit: null, finished: false, startedAt: story.scene.github.world.timestamp() },
    // The issue was closed after ralph's last look at it. A fix is dropped if anything goes wrong with it.
    overtaken: kind === "fix" || story.scene.github.issue(ticket).state === "closed",
    startedWhileBlocked:
      kind === "implement" &&
      !!ticket.blocker &&
      !mayStack(story, ticket) &&
      story.scene.github.issue(ticket.blocker).state === "open",
  };
  // A pull request gets a revision's work only if all goes well, and the same holds for what that took over.
  if (kind !== "implement" && openPullOf(story, ticket)) overtake([...ticket.sessions, session]);
  ticket.sessions.push(session);
  return session;
}

function causeOf(story: Story, ticket: Ticket, kind: Session["kind"], prompt: string): string {
  if (kind === "implement") return `for release ${ticket.releases + ticket.withdrawals.length}`;
  if (kind !== "revise") return `of ${ticket.sessions.findLast((it) => /implement|revise/.test(it.kind)).name}`;
  const items = feedbackIn(prompt).map(({ id }) => id);
  const machineWork = prompt.match(/^## (Conflicts|Failed check)/gm);
  if (!machineWork) return `for ${items}`;
  const { repo, pull } = pullsOf(story, ticket).at(-1);
  const tipOf = (branch: string) => repo.refs.get(`refs/heads/${branch}`);
  return `for ${[...items, ...machineWork]} at ${tipOf(pull.headRef)} on ${tipOf(repo.defaultBranch)}`;
}

function feedbackIn(prompt: string) {
  return prompt
    .split(/^(?=## )/m)
    .map((section) => ({ id: /^## Feedback `(.+?)`/.exec(section)?.[1], word: /request-\d\S+/.exec(section)?.[0] }))
    .filter(({ id }) => id);
}

function workOf({ name, kind }: Session, prompt: string, dice: Dice, goesWell: boolean): string[] {
  const mends = goesWell || (kind === "repair" && dice.chance(0.7));
  return [
    `echo > ${name}.txt`,
    (dice.chance(0.4) || prompt.includes("## Conflicts with")) && `echo ${name} > ${SHARED}`,
    mends ? `rm -f ${BROKEN}` : dice.chance(0.15) && `echo > ${BROKEN}`,
  ].filter(Boolean);
}

function endingOf(ending: string, session: Session, prompt: string, interlude: Turn): Turn[] {
  if (ending === "crash") return [misbehave({ do: "crash", stderr: "Out of memory" })];
  if (ending === "plan limit") return [planLimit()];
  const summary = `Report of ${session.name}.`;
  const replies = feedbackIn(prompt).map(({ id, word }) => ({ id, text: `Answered ${word ?? id}` }));
  const asks = ending === "question" && { question: `Which way, in ${session.name}?`, recommendation: "The first" };
  const lessons = feedbackIn(prompt).flatMap(({ id, word }) => (statesRule(word) ? { id, text: ruleFor(word) } : []));
  const fields = {
    outcome: ending,
    summary,
    replies,
    lessons,
    ...asks,
    ...(ending === "split" && { issues: proposedParts(session) }),
  };
  return [interlude, ending === "silence" ? say(summary) : report(fields)];
}

/** Whether ralph has read the session's result. A kill may come between the model's last word and that. */
export function hasReachedRalph({ scene }: Story, { name }: Session): boolean {
  const logs = join(scene.ralph.state, "logs");
  const result = new RegExp(`^\\{"type":"result".*Report of ${name}\\.`, "m");
  return (existsSync(logs) ? readdirSync(logs, { recursive: true, encoding: "utf8" }) : []).some(
    (file) => file.endsWith(".jsonl") && result.test(readFileSync(join(logs, file), "utf8")),
  );
}
