// What changes under ralph's feet, between runs or in the middle of one.
import { breakOrMendBase, pushData, removeData, renameBase } from "./bases.ts";
import type { Dice } from "./dice.ts";
import { listOpenJobs } from "./open-jobs.ts";
import { closeIssue, type Deeds, performOne, when } from "./people.ts";
import { nameOf, type Story, type Ticket } from "./story.ts";

/** One upset in the repo of `ticket`, or to that issue itself. */
export function upset(story: Story, ticket: Ticket, dice: Dice): Promise<void> {
  const project = story.projects[ticket.repo];
  const { commands, hasSetup, hasVerify, dataFiles } = project;
  const isOpen = story.scene.github.issue(ticket).state === "open";
  const outage = (luck) => () => commands.setLuck("setup", luck);
  const deeds: Deeds = {
    "the owner force-pushes data off the base": [when(dataFiles.length, 10), () => removeData(story, project)],
    "the owner pushes data to the base": [when(dataFiles.length === 0, 1), () => pushData(story, project)],
    "the owner renames the base": [4, () => renameBase(story, project, dice.pick(["trunk", "release/next"]))],
    "the owner breaks or mends the base": [when(hasVerify, 2), () => breakOrMendBase(story, project)],
    "the owner closes the issue": [when(isOpen, 2), () => closeIssue(story, ticket)],
    "setup goes down": [when(hasSetup, 4), outage(["down"])],
    "setup goes down after one more run": [when(hasSetup, 3), outage(["fine", "down"])],
    "setup goes down briefly": [when(hasSetup, 3), outage(Array(1 + dice.below(3)).fill("fails"))],
    "the usage gate closes": [2, () => story.usage.setGate("closed")],
  };
  return performOne(story, nameOf(ticket), deeds, dice);
}

/** Before a run: trouble with the commands may pass, and `verify` gets its luck. */
export function changeLuck(story: Story, dice: Dice): void {
  if (dice.chance(0.7)) story.usage.setGate("open");
  for (const { name, commands, flakiness } of Object.values(story.projects)) {
    const luck = Array.from({ length: 8 }, () => (dice.chance(flakiness) ? "fails" : "fine"));
    commands.setLuck("verify", luck);
    if (luck.includes("fails")) story.note(`${name}: the next runs of verify: ${luck.join(" ")}`);
    if (dice.chance(0.55)) commands.setLuck("setup", []);
  }
}

export function endAllTrouble(story: Story): void {
  story.usage.setGate("open");
  for (const { commands } of Object.values(story.projects)) {
    commands.setLuck("setup", []);
    commands.setLuck("verify", []);
  }
}

/** Chance alone would seldom close an issue just while its job waits: in a back-off, for the gate, or after a kill. */
export async function closeUnderWaitingJob(story: Story, dice: Dice): Promise<void> {
  const jobs = listOpenJobs(story).filter(({ ticket }) => story.scene.github.issue(ticket).state === "open");
  if (jobs.length === 0) return;
  const { ticket, stage, isBackingOff } = dice.pick(jobs);
  if (!dice.chance(isBackingOff || stage === "attempt" ? 0.3 : 0.1)) return;
  story.note(
    `${nameOf(ticket)}: the owner closes the issue, with its job at ${stage}${isBackingOff ? ", failing" : ""}`,
  );
  await closeIssue(story, ticket);
}

/** Calls `run` at a request of the next run. */
export function armUpset(story: Story, dice: Dice, run: () => Promise<unknown>): void {
  const moments = {
    "any request": [() => true, dice.below(25)],
    "a write": [({ write }) => write, dice.below(6)],
    "the start of a push": ["git push refs", dice.below(2)],
  } as const;
  const [match, skip] = dice.pick(Object.values(moments));
  const announce = ({ route }) => {
    story.note(`BEFORE ${route}:`);
    return run();
  };
  story.scene.github.intercept(match, { kind: "before", run: announce }, { skip });
}
