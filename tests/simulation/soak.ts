// `npm run soak`: plays many seeded nights, and prints how to replay each one that fails.
import { fork } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { availableParallelism } from "node:os";
import { Command, InvalidArgumentError } from "commander";
import type { Night } from "./night.ts";

function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError("Give a whole number, from 1.");
  return Number(text);
}

const options = new Command("npm run soak --")
  .option("--nights <count>", "how many to play", wholeNumber, 1000)
  .option("--from <seed>", "the first seed (default: a random one)", wholeNumber)
  .option("--seed <seed>", "play this night alone, and print all that happens in it", wholeNumber)
  .option("--workers <count>", "nights played side by side", wholeNumber, availableParallelism())
  .parse()
  .opts();
const first = options.seed ?? options.from ?? randomInt(1, 1e9);
const count = options.seed ? 1 : options.nights;
const totals = { nights: 0, failed: 0, runs: 0, kills: 0, sessions: 0, stacked: 0 };
const renderTotals = () =>
  Object.entries(totals)
    .map(([name, value]) => `${value} ${name}`)
    .join(", ");
let next = first;

function tell(seed: number, night: Night): void {
  const hasFailed = night.violations.length > 0;
  totals.nights++;
  for (const name of ["runs", "kills", "sessions", "stacked"]) totals[name] += night[name];
  if (hasFailed || options.seed) console.log(`\nSeed ${seed}\n${night.account.join("\n")}\n`);
  if (hasFailed) {
    totals.failed++;
    for (const violation of night.violations) console.log(`FAILED ${seed}: ${violation}`);
    console.log(`Replay it with: npm run soak -- --seed ${seed}\n`);
  }
}

async function work(): Promise<void> {
  const worker = fork(new URL("soak-worker.ts", import.meta.url));
  const exited = once(worker, "exit");
  while (next < first + count) {
    const seed = next++;
    worker.send(seed);
    const [night] = await Promise.race([once(worker, "message"), exited]);
    if (!night?.account) throw new Error(`A worker died. Replay it with: npm run soak -- --seed ${seed}`);
    tell(seed, night);
  }
  worker.disconnect();
  await exited;
}

console.error(`Playing seeds ${first} to ${first + count - 1}`);
setInterval(() => console.error(renderTotals()), 30_000).unref();
await Promise.all(Array.from({ length: Math.min(options.workers, count) }, work));
console.log(renderTotals());
process.exitCode = totals.failed > 0 ? 1 : 0;
