// What goes wrong during one run.
import { setTimeout as sleep } from "node:timers/promises";
import type { Action, Interception } from "../support/github/faults.ts";
import { misbehave } from "../support/model/turns.ts";
import { hasReachedRalph, type Interlude } from "./agent.ts";
import type { Dice } from "./dice.ts";
import type { Story } from "./story.ts";

export type Kill = { killAtProgram?: number; interlude?: Interlude };

const DAY = 86_400_000;
const KILLS = { "before a write": 4, "after a write": 6, "mid-agent": 2, "after a result": 1, "between programs": 4 };

const FAULTS: Record<string, Action> = {
  "502 after storing": { kind: "store-then-fail" },
  "502 without storing": { kind: "answer", status: 502 },
  "cut-off reply": { kind: "cut" },
  "reset after storing": { kind: "reset", stored: true },
  "short primary limit": { kind: "primary-limit", seconds: 20 },
  "long primary limit": { kind: "primary-limit", seconds: 1800 },
  "short secondary limit": { kind: "secondary-limit", seconds: 5 },
  "long secondary limit": { kind: "secondary-limit", seconds: 900 },
};

/** A repo's labels are made in its first run, and would otherwise draw most of the trouble. */
const isWrite = ({ write, route }) => write && route !== "POST /repos/{owner}/{repo}/labels";

/** `killNow` settles once the process is gone. */
export function armKill(story: Story, dice: Dice, killNow: () => Promise<unknown>, isLauncher: boolean): Kill {
  const { github } = story.scene;
  const moment = dice.weighted(isLauncher ? { ...KILLS, "between programs": 0 } : KILLS);
  const kill = (detail: string) => {
    story.note(`KILL ${moment}: ${detail}`);
    return killNow();
  };
  const [match, skip] = [dice.chance(0.1) ? { write: true } : isWrite, dice.below(dice.pick([2, 4, 7]))];
  const run = ({ method, path }) => kill(`${method} ${path}`);
  switch (moment) {
    case "before a write":
      github.intercept(match, { kind: "before", run }, { skip });
      github.intercept(match, { kind: "reset" }, { skip });
      return {};
    case "after a write":
      github.intercept(match, { kind: "after", run }, { skip });
      return {};
    case "mid-agent":
      return { interlude: (at, _ticket, { name }) => at === "working" && kill(name) };
    case "after a result":
      return { interlude: killAfterResult(story, kill) };
    default: {
      const killAtProgram = dice.below(dice.pick([40, 40, 100]));
      story.note(`KILL at program ${killAtProgram}, if there are so many`);
      return { killAtProgram };
    }
  }
}

/** The agent lingers, so that ralph has the result in its transcript and not yet in its database. */
function killAfterResult(story: Story, kill: (detail: string) => Promise<unknown>): Interlude {
  let isArmed = true;
  return (at, _ticket, session) => {
    if (at !== "reporting" || !isArmed) return undefined;
    isArmed = false;
    void (async () => {
      while (!hasReachedRalph(story, session)) await sleep(10, undefined, { ref: false });
      await kill(session.name);
    })();
    return misbehave({ do: "linger" });
  };
}

export function armFault(story: Story, dice: Dice): Interception {
  const name = dice.pick(Object.keys(FAULTS));
  const onWrites = dice.chance(0.65);
  // Git has no rate limit of this shape.
  const match = (request) => (!onWrites || isWrite(request)) && !(name.includes("limit") && request.kind === "git");
  // Five in a row outlast the retries.
  const options = { skip: dice.below(onWrites ? 5 : 30), times: dice.pick([1, 1, 2, 5]) };
  const fault = story.scene.github.intercept(match, FAULTS[name], options);
  void fault.reached.then(({ method, path }) =>
    story.note(`FAULT ${name} (${options.times}×), from ${method} ${path}`),
  );
  return fault;
}

/** A run keeps the time that the clock has at its start, so GitHub's is right again before anything reads it. */
export function withWrongClock<T>({ scene: { clock }, note }: Story, dice: Dice, start: () => T): T {
  const days = dice.pick([365, 365, -365, -7000]);
  note(`THE CLOCK is off by ${days} days`);
  clock.set(clock.now() + days * DAY);
  try {
    return start();
  } finally {
    clock.set(clock.now() - days * DAY);
  }
}
