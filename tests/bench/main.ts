// npm run bench [-- NAME… --peer FOLDER]
import { availableParallelism, cpus } from "node:os";
import { parseArgs } from "node:util";
import { chainRuns, diffMemory, floodMemory, ownTime, reviewPlan, speedUp } from "./jobs.ts";
import { daemonMemory, idleRequests, labelToStart, longBodies, planAtScale, requestsPerIssue } from "./polling.ts";
import { loopAgainstPeer, statusBar, stopHook } from "./start-up.ts";

const { values, positionals } = parseArgs({ allowPositionals: true, options: { peer: { type: "string" } } });

const MEASURES = {
  idle: ["Requests for an idle `ralph run`, 100 repos, 200 settled PRs", "≤ 12", idleRequests],
  label: ["Label to agent start at worst, `ralph daemon`, 5 repos", "≤ 15 s", labelToStart],
  requests: ["API requests from a `ready` issue to its PR, in a run of 20", "≤ 8", requestsPerIssue],
  "own-time": ["ralph's own time per issue, 4,000 files, against a shell script", "≤ 2×", ownTime("open", 2)],
  "own-time-listed": ["The same with sandbox.network: listed", "≤ 2.5×", ownTime("listed", 2.5)],
  parallel: ["8 jobs of 5 s in 8 repos, `concurrency: 4` against 1", "≥ 3× faster", speedUp],
  chain: ["Runs until a chain of five issues has all its PRs, `stack: 4`", "1", chainRuns],
  bar: ["`status --bar` against `node -e 0`", "≤ 2×", statusBar],
  hook: ["`hook stop` against `node -e 0`", "≤ 2×", stopHook],
  loop: ["`ralph loop`'s own time for one iteration", "≤ 30 ms", () => loopAgainstPeer(values.peer)],
  review: ["Review plan, 20 PRs, against one `git merge-tree` per pair", "≤ 0.5×", reviewPlan],
  daemon: ["Daemon memory, 100 repos, after 2,000 polls", "≤ 150 MB, and flat", daemonMemory],
  flood: ["Peak memory with 1 GB of agent output", "≤ 200 MB", floodMemory],
  scale: ["Poll and plan, 10,000 ready issues against 1,000", "≤ 12×", planAtScale],
  bodies: ["CPU of an idle run, 50 waiting issues of 65 KB against short ones", "≤ 1.5×", longBodies],
  diff: ["Peak memory with a 20 MB diff, in its job and in the review plan", "≤ 250 MB", diffMemory],
};

const names = positionals.length > 0 ? positionals : Object.keys(MEASURES);
const unknown = names.find((name) => !(name in MEASURES));
if (unknown) {
  console.error(`There is no measure called ${unknown}. Choose from: ${Object.keys(MEASURES).join(", ")}`);
  process.exit(2);
}

console.log(`Node ${process.versions.node}, ${availableParallelism()} cores of ${cpus()[0].model}\n`);
console.log("| Measure | Result | Target | Met |\n|---|---|---|---|");
for (const name of names) {
  const [title, target, measure] = MEASURES[name];
  const { figure, met } = await measure();
  console.log(`| ${title} | ${figure} | ${target} | ${met ? "yes" : "no"} |`);
}
