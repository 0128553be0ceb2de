// One seeded night: rounds of people's deeds and troubled runs, then quiet runs, then the invariants.
import { FAKE_CLAUDE } from "../support/model/model.ts";
import { APP, type Scene, startScene } from "../support/scene.ts";
import { hasReachedRalph, type Interlude, scriptSession, VERIFY } from "./agent.ts";
import { type Dice, diceFor } from "./dice.ts";
import { listViolations } from "./invariants.ts";
import { actOn, fileIssue, SHARED } from "./people.ts";
import type { Ending, Runner } from "./runners.ts";
import { overtake, type Story, sessionsOf } from "./story.ts";
import { armFault, armKill, type Kill } from "./troubles.ts";

export type Night = { violations: string[]; account: string[]; runs: number; kills: number; sessions: number };

const ROUNDS = 5;
const MOST_QUIET_RUNS = 15;
const FILES = { [SHARED]: "The first version\n" };

export async function playNight(seed: number, runner: Runner): Promise<Night> {
  const scene = await startScene(FAKE_CLAUDE, { files: FILES });
  const account: string[] = [];
  const note = (line: string) => void account.push(line.trimEnd());
  const story: Story = { seed, scene, note, repos: [], tickets: [], databasesLost: 0 };
  const violations: string[] = [];
  try {
    await arrange(story, diceFor(seed), runner);
    for (let round = 1; round <= ROUNDS; round++) await playRound(story, round, runner);
    const rest = await comeToRest(story, runner);
    violations.push(...(rest ? listViolations(story, rest.holds) : ["ralph never comes to rest"]));
  } catch (error) {
    violations.push(String(error.stack));
  }
  await scene.close().catch((error) => violations.push(String(error)));
  const count = (start: string) => account.filter((line) => line.startsWith(start)).length;
  const counts = { runs: count("=> "), kills: count("=> killed"), sessions: sessionsOf(story).length };
  return { violations, account, ...counts };
}

async function arrange(story: Story, dice: Dice, { isLauncher }: Runner): Promise<void> {
  const { owner, ralph } = story.scene;
  const concurrency = dice.pick([1, 4]);
  story.repos = [APP, "acme/site", "acme/docs"].slice(0, concurrency === 1 ? 1 + dice.below(2) : 2 + dice.below(2));
  for (const repo of story.repos) {
    if (repo !== APP) await owner.createsRepo(repo, { private: true, files: FILES });
    ralph.configureRepo(repo, { concurrency: dice.pick([1, 2]), ...(dice.chance(0.5) && { verify: VERIFY }) });
  }
  ralph.configure({
    concurrency,
    schedule: { weekdays: "always" },
    sandbox: { mode: isLauncher ? "required" : "off" },
    usage: { command: `echo '{"week":{"percent":20}}'` },
  });
  story.note(`concurrency ${concurrency}, over ${story.repos.join(", ")}`);
  for (let filed = 0; filed < (concurrency === 1 ? 1 : 3); filed++) await fileIssue(story, dice);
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
  let isOver = false;
  const killNow = async () => isOver || run.kill();
  const kill: Kill = dice?.chance(0.85) ? armKill(story, dice, killNow, runner.isLauncher) : {};
  for (let faults = dice && !runner.isLauncher ? dice.below(3) : 0; faults > 0; faults--) armFault(story, dice);
  const deeds: Promise<void>[] = [];
  const interlude: Interlude = async (moment, ticket, session) => {
    if (isOver) return undefined;
    const own = diceFor(story.seed, "during", session.name);
    if (dice && moment === "working" && own.chance(0.2)) {
      // One at a time, as a person acts.
      deeds.push(Promise.all(deeds).then(() => actOn(story, ticket, own)));
      await deeds.at(-1);
    }
    return kill.interlude?.(moment, ticket, session);
  };
  model.answer((prompt) => scriptSession(story, prompt, interlude));

  const run = runner.start(story.scene, story.note, kill.killAtProgram);
  const ending = await run.ended;
  isOver = true;
  await Promise.all([github.settled(), ...deeds]);
  github.clearIntercepts();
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
