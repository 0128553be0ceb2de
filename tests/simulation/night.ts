// One seeded night: rounds of people's deeds and troubled runs, then quiet runs, then the invariants.
import { join } from "node:path";
import { FAKE_CLAUDE } from "../support/model/model.ts";
import { APP, type Scene, startScene } from "../support/scene.ts";
import { hasReachedRalph, type Interlude, scriptSession } from "./agent.ts";
import { pushData } from "./bases.ts";
import { BROKEN, createCommands, createUsage } from "./commands.ts";
import { type Dice, diceFor } from "./dice.ts";
import { listViolations } from "./invariants.ts";
import { actOnLessons } from "./lessons.ts";
import { jobsOutlivingIssues, listDoomedJobs } from "./open-jobs.ts";
import { orphanedPushesEnded } from "./orphans.ts";
import { actOn, fileIssue, SHARED } from "./people.ts";
import type { Ending, Runner } from "./runners.ts";
import { adoptParts } from "./splits.ts";
import { countStacked, fileChain } from "./stacks.ts";
import { overtake, type Story, sessionsOf } from "./story.ts";
import { armFault, armKill, type Kill, withWrongClock } from "./troubles.ts";
import { armUpset, changeLuck, closeUnderWaitingJob, endAllTrouble, upset } from "./upsets.ts";
import { watchRun } from "./witness.ts";

export type Night = {
  violations: string[];
  account: string[];
  runs: number;
  kills: number;
  sessions: number;
  stacked: number;
};

const ROUNDS = 5;
const MOST_QUIET_RUNS = 15;
const FILES = { [SHARED]: "The first version\n" };

export async function playNight(seed: number, runner: Runner): Promise<Night> {
  const scene = await startScene(FAKE_CLAUDE, { files: FILES });
  scene.ralph.env.RALPH_LOG_FORMAT = "text";
  const account: string[] = [];
  const note = (line: string) => void account.push(line.trimEnd());
  const violations: string[] = [];
  const usage = createUsage(join(scene.dir, "usage.json"));
  const story: Story = { seed, scene, note, usage, violations, repos: [], projects: {}, tickets: [], databasesLost: 0 };
  try {
    await arrange(story, diceFor(seed), runner);
    // Under constant trouble a chain would seldom get beyond its first member.
    if (story.projects[APP].stacks && diceFor(seed, "calm start").chance(0.5)) await runOnce(story, runner);
    for (let round = 1; round <= ROUNDS; round++) await playRound(story, round, runner);
    const rest = await comeToRest(story, runner);
    violations.push(...(rest ? listViolations(story, rest.holds) : ["ralph never comes to rest"]));
  } catch (error) {
    violations.push(String(error.stack));
  }
  await scene.close().catch((error) => violations.push(String(error)));
  const count = (start: string) => account.filter((line) => line.startsWith(start)).length;
  const counts = {
    runs: count("=> "),
    kills: count("=> killed"),
    sessions: sessionsOf(story).length,
    stacked: countStacked(story),
  };
  return { violations: [...new Set(violations)], account, ...counts };
}

async function arrange(story: Story, dice: Dice, { isLauncher }: Runner): Promise<void> {
  const { owner, ralph } = story.scene;
  const concurrency = dice.pick([1, 4]);
  story.repos = [APP, "acme/site", "acme/docs"].slice(0, concurrency === 1 ? 1 + dice.below(2) : 2 + dice.below(2));
  for (const repo of story.repos) {
    if (repo !== APP) await owner.createsRepo(repo, { private: true, files: FILES });
    await arrangeProject(story, repo, dice);
  }
  ralph.configure({
    concurrency,
    schedule: { weekdays: "always" },
    sandbox: { mode: isLauncher ? "required" : "off", write: [join(story.scene.dir, "commands")] },
    usage: { command: story.usage.command },
  });
  story.note(`concurrency ${concurrency}, over ${story.repos.join(", ")}`);
  for (let filed = 0; filed < (concurrency === 1 ? 1 : 3); filed++) await fileIssue(story, dice);
  for (const project of Object.values(story.projects)) if (project.stacks) await fileChain(story, project);
}

async function arrangeProject(story: Story, name: string, dice: Dice): Promise<void> {
  const { dir, github, ralph } = story.scene;
  const commands = createCommands(join(dir, "commands", name));
  const [hasSetup, hasVerify, hasLag, hasCi] = [0.6, 0.65, 0.25, 0.25].map(dice.chance);
  const hasSecondLook = diceFor(story.seed, "second look", name).chance(0.35);
  const flakiness = hasVerify ? dice.pick([0, 0.2, 0.4]) : 0;
  const stacks = hasVerify && diceFor(story.seed, "stacks", name).chance(name === APP ? 0.7 : 0.2);
  story.projects[name] = { name, commands, hasSetup, hasVerify, stacks, flakiness, dataFiles: [], removals: [] };
  ralph.configureRepo(name, {
    stack: stacks ? 4 : 0,
    concurrency: dice.pick([1, 2]),
    review: { second_look: hasSecondLook },
    ...(hasSetup && { setup: commands.setup }),
    ...(hasVerify && { verify: commands.verify }),
  });
  if (hasLag) github.lagHeads(name, { reads: 1 + dice.below(4) });
  if (hasCi) {
    const result = ({ file }) => (file(BROKEN) === null ? "success" : "failure");
    github.addWorkflow(name, { result, startsAfter: { seconds: 10 }, takes: { seconds: 300 } });
  }
  if (dice.chance(0.7)) await pushData(story, story.projects[name]);
  story.note(`${name}: ${JSON.stringify({ hasSetup, hasVerify, stacks, flakiness, hasLag, hasCi, hasSecondLook })}`);
}

async function playRound(story: Story, round: number, runner: Runner): Promise<void> {
  const { clock, ralph } = story.scene;
  const dice = diceFor(story.seed, "round", round);
  story.note(`--- round ${round}`);
  if (dice.chance(0.2)) await fileIssue(story, dice);
  for (const [index, ticket] of story.tickets.entries()) {
    const own = diceFor(story.seed, "deed", round, index);
    for (let deeds = round === 1 ? 0 : own.pick([0, 1, 1, 2]); deeds > 0; deeds--) await actOn(story, ticket, own);
  }
  await actOnLessons(story, diceFor(story.seed, "lessons", round));
  const upsets = diceFor(story.seed, "upsets", round);
  changeLuck(story, upsets);
  if (round > 1 && upsets.chance(0.3)) await upset(story, upsets.pick(story.tickets), upsets);
  await closeUnderWaitingJob(story, upsets);
  await runOnce(story, runner, dice);
  if (dice.chance(0.08)) {
    story.note("THE DATABASE IS DELETED");
    ralph.losesDatabase();
    story.databasesLost++;
    overtake(sessionsOf(story));
  }
  clock.advance(dice.pick(["2m", "40m", "40m", "5h", "25h"]));
}

/** With dice, the run meets trouble and the owner may step in while the agent works. */
async function runOnce(story: Story, runner: Runner, dice?: Dice): Promise<Ending> {
  const { github, model } = story.scene;
  const before = new Set(sessionsOf(story));
  const doomed = listDoomedJobs(story);
  let isOver = false;
  let deeds: Promise<unknown> = Promise.resolve();
  // One at a time, as a person acts.
  const inTurn = (deed: () => Promise<void>) => (deeds = deeds.then(deed));
  if (dice?.chance(0.3)) {
    const own = diceFor(story.seed, "upset", dice.below(1e6));
    const likelyTicket = () => story.tickets.find(({ sessions }) => sessions.some((it) => !before.has(it)));
    armUpset(story, dice, () => inTurn(() => upset(story, likelyTicket() ?? own.pick(story.tickets), own)));
  }
  const witness = watchRun(story);
  const killNow = async () => isOver || run.kill();
  // A run that has a job to end is often left in peace, since only then can it be blamed for not doing so.
  const isTroubled = dice?.chance(doomed.length > 0 ? 0.4 : 1);
  const kill: Kill = isTroubled && dice.chance(0.85) ? armKill(story, dice, killNow, runner.isLauncher) : {};
  const faults = Array.from({ length: isTroubled && !runner.isLauncher ? dice.below(3) : 0 }, () =>
    armFault(story, dice),
  );
  const interlude: Interlude = async (moment, ticket, session) => {
    if (isOver) return undefined;
    const own = diceFor(story.seed, "during", session.name);
    if (dice && moment === "working") {
      if (own.chance(0.2)) await inTurn(() => actOn(story, ticket, own));
      if (own.chance(0.25)) await inTurn(() => upset(story, ticket, own));
    }
    witness.noteSession(ticket.repo, ticket.number);
    return kill.interlude?.(moment, ticket, session);
  };
  model.answer((prompt) => scriptSession(story, prompt, interlude));

  const start = () => runner.start(story.scene, story.note, kill.killAtProgram);
  const run = dice?.chance(0.1) ? withWrongClock(story, dice, start) : start();
  const ending = await run.ended;
  isOver = true;
  if (ending.kind === "killed") await orphanedPushesEnded(story.scene.dir);
  await github.settled();
  await deeds;
  github.clearIntercepts();
  adoptParts(story);
  const wasUndisturbed =
    ending.kind === "ended" && ending.ended !== "rate-limited" && faults.every(({ hits }) => hits.length === 0);
  if (wasUndisturbed) story.violations.push(...jobsOutlivingIssues(story, doomed));
  for (const session of sessionsOf(story)) if (!before.has(session)) session.finished = hasReachedRalph(story, session);
  story.note(`=> ${describe(ending)}`);
  return ending;
}

function describe(ending: Ending): string {
  if (ending.kind !== "ended") return ending.kind === "threw" ? `threw ${ending.error}` : "killed";
  const holds = ending.holds.map(({ repo, number, reason }) => `${repo}#${number} ${reason}`);
  return `${ending.failed ? "failed" : "ended"}: ${ending.detail} ${holds.join(", ")}`;
}

/** The last run, once two in a row have changed nothing: GitHub may need one to work out what conflicts. */
async function comeToRest(story: Story, runner: Runner) {
  story.note("--- quiet runs");
  endAllTrouble(story);
  for (let runs = 0, idle = 0; runs < MOST_QUIET_RUNS; runs++) {
    const before = activityIn(story.scene);
    const ending = await runOnce(story, runner);
    const isIdle = ending.kind === "ended" && ending.ended === "idle" && !ending.failed;
    idle = isIdle && activityIn(story.scene) === before ? idle + 1 : 0;
    if (idle === 2 && ending.kind === "ended") return ending;
    // Past every back-off, and into a night with a fresh allowance.
    story.scene.clock.advance("25h");
  }
  return null;
}

const activityIn = ({ github, model }: Scene) => github.writes().length + model.sessions.length;
