import { playNight } from "./night.ts";
import { launcher, resident } from "./runners.ts";

/** These go through the `ralph` command with the sandbox on, which costs several times as much. */
const LAUNCHER_EVERY = 50;

process.on("message", async (seed: number) => {
  const night = await playNight(seed, seed % LAUNCHER_EVERY === 0 ? launcher : resident);
  if (process.connected) process.send(night);
});
process.on("disconnect", () => process.exit());
