// Runs ralph's commands in fixed situations. The recorder saves what a release does, and a test compares with that.
import { join } from "node:path";
import { addSystemd, put, storeCredentials } from "../../setup/machine.ts";
import { commit, hang, say, write } from "../model/turns.ts";
import { APP, done, type Scene } from "../scene.ts";
import { enterCheckout, waitForFirstPoll } from "./shared.ts";

/** `keys` has a line such as `queue[].number: number` for each value in the JSON output, if there is one. */
export type Result = { code: number | null; keys?: string[] };
/**
 * Runs a command, notes its result under the command line and the situation, and returns what it printed.
 * A last argument that is a function is called with the command while it runs.
 */
type Observe = (situation: string, ...args: (string | ((command) => Promise<void>))[]) => Promise<string>;

const PRD = {
  branchName: "ralph/shop",
  userStories: [
    { id: "US-1", title: "Add a cart", acceptanceCriteria: ["It works correctly"], passes: false },
    { id: "US-2", title: "Add coupons", acceptanceCriteria: ["A code lowers the total"], dependsOn: ["US-1"] },
  ],
};

export const SCENARIOS = { night, loop, setup };

export async function runScenario(name: string, scene: Scene): Promise<Record<string, Result>> {
  const results: Record<string, Result> = {};
  const started = new Set();
  addSystemd(scene);
  await SCENARIOS[name](scene, async (situation, ...args) => {
    const meanwhile = typeof args.at(-1) === "function" ? args.pop() : undefined;
    // Each command is a real process the first time, which shows that the launcher can run it and that it exits.
    const needsProcess = meanwhile || !started.has(args[0]);
    started.add(args[0]);
    const command = needsProcess ? scene.ralph.start(...args) : scene.ralph.startCheaply(...args);
    await meanwhile?.(command);
    const { code, stdout } = await command.ended;
    const printsJson = stdout && (args.includes("--json") || args.includes("--bar"));
    const keys = printsJson && { keys: [...new Set(listKeys(JSON.parse(stdout), ""))].sort() };
    // A loop's id starts with the year, and differs from run to run.
    const line = args.map((arg) => (/^\d{4}/.test(arg) ? "ID" : arg)).join(" ");
    results[`ralph ${line} (${situation})`] = { code, ...keys };
    return stdout;
  });
  return results;
}

function listKeys(value: unknown, path: string): string[] {
  if (Array.isArray(value)) return [`${path}: array`, ...value.flatMap((item) => listKeys(item, `${path}[]`))];
  if (value === null) return [`${path}: null`];
  if (typeof value !== "object") return [`${path}: ${typeof value}`];
  return [`${path}: object`, ...Object.entries(value).flatMap(([key, item]) => listKeys(item, `${path}.${key}`))];
}

/** Gives every list in the outputs an item, and as many optional values as it can. */
async function night(scene: Scene, observe: Observe): Promise<void> {
  const { owner, agent, model, ralph, clock } = scene;
  ralph.configure({ usage: { night_usd: 50 } });
  // Each pull request passes alone, but the cart and the theme fail together.
  ralph.configureRepo(APP, { verify: "test ! -e cart.txt -o ! -e theme.txt", sandbox: { mode: "off" } });
  await observe("before any run", "status", "--json");

  const titles = ["Cart", "Search", "Theme", "Footer", "Plan", "Export"];
  for (const title of titles) await owner.filesReadyIssue(title);
  await owner.filesReadyIssue("Coupons", "Depends on #5");
  await observe("work waits", "run", "--dry-run", "--json");
  agent.does(commit("cart.txt"), commit("README.md", "cart\n"), done());
  agent.does(commit("README.md", "search\n"), done());
  agent.does(commit("theme.txt"), commit("theme.test.js", 'test.skip("shows", () => {});\n'), done());
  agent.commits("README.md", "footer\n");
  agent.asks("Bill monthly or yearly?", { recommending: "Monthly" });
  agent.does(done({ outcome: "blocked" }));
  await observe("work waits", "run", "--json");
  await observe("open pull requests", "review", "--json");
  await owner.merges((await owner.pulls(APP)).find(({ title }) => title === "Theme"));
  await observe("a merged pull request", "stats", "--json");
  for (const command of ["review", "stats"]) await observe("a missing repo", command, APP, "acme/missing", "--json");
  await observe("a question", "why", `${APP}#5`, "--json");
  await observe("after a run", "logs", `${APP}#1`);

  for (const title of ["Header", "Menu"]) await owner.filesReadyIssue(title);
  const working = hang();
  agent.does(commit("header.txt"), working, done());
  await observe("SIGTERM", "daemon", async (daemon) => {
    await Promise.race([working.reached, daemon.ended]);
    await observe("the daemon is at work", "run", "--json");
    await observe("the daemon is at work", "pause", "--for", "2h");
    await observe("the daemon is at work", "status", "--json");
    await observe("the daemon is at work", "status", "--bar");
    working.release();
    await waitForFirstPoll(ralph, daemon);
    await observe("the daemon waits", "status", "--json");
    daemon.kill("SIGTERM");
  });
  for (const command of ["stop", "toggle", "resume"]) await observe("no run", command);

  clock.advance("10m");
  model.usage.week = 90;
  await observe("past the weekly threshold", "run", "--json");
  await observe("past the weekly threshold", "status", "--json");
  storeCredentials(scene);
  model.usage.opus = 40;
  await observe("past the weekly threshold", "usage", "--json");
  clock.advance("24h");
  model.loggedIn = false;
  await observe("logged out", "usage", "--json");
  await observe("logged out", "run");
}

async function loop(scene: Scene, observe: Observe): Promise<void> {
  const { agent } = scene;
  const checkout = enterCheckout(scene);
  const flags = ["--no-gate", "--no-notify"];
  put(join(checkout, "task.md"), "Build the cart\n");
  await observe("ready", "loop", "task.md", "--preflight-only", "--json", ...flags);
  agent.does(write("cart.txt", "cart\n"), say("<promise>COMPLETE</promise>"));
  const { id } = JSON.parse(await observe("completed", "loop", "task.md", "--verify", "true", "--json", ...flags));
  await observe("one loop", "history", "--json");
  await observe("one loop", "history", id, "--json");
  await observe("no such loop", "history", "unknown");
  const endings = {
    "out of iterations": "Not yet.",
    blocked: "<promise>BLOCKED: The database is down</promise>",
    "a decision is needed": "<promise>DECIDE: Red or blue?</promise>",
  };
  for (const [situation, words] of Object.entries(endings)) {
    agent.does(say(words));
    await observe(situation, "loop", "task.md", "--max", "1", ...flags);
  }
  const working = hang();
  agent.does(working);
  await observe("SIGINT", "loop", "task.md", ...flags, async (command) => {
    await Promise.race([working.reached, command.ended]);
    command.kill("SIGINT");
  });

  put(join(checkout, "prd.json"), JSON.stringify(PRD));
  await observe("a warning", "prd", "check", "--json");
  await observe("a warning", "prd", "check", "--strict");
  await observe("no such file", "prd", "check", "missing.json");
  await observe("two stories", "prd", "issues", "prd.json", APP, "--dry-run");
}

async function setup(scene: Scene, observe: Observe): Promise<void> {
  const { ralph } = scene;
  storeCredentials(scene);
  await observe("any time", "--version");
  await observe("a mistyped command", "stauts");
  await observe("an unknown flag", "run", "--unknown");
  await observe("a missing argument", "why");
  await observe("a bad value", "pause", "--for", "soon");
  await observe("an unknown event", "hook", "unknown");
  await observe("no terminal", "init");
  await observe("a sound set-up", "doctor", "--json");
  await observe("a missing repo", "doctor", "acme/missing", "--json");
  await observe("a sound set-up", "install");
  await observe("installed", "uninstall");
  await observe("nothing to do", "run");
  ralph.configure({ usage: { week_percent: 700 } });
  await observe("a mistake in the config", "run");
}
