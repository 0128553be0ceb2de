import { playNight } from "./night.ts";
import { launcher, startResident } from "./runners.ts";

/** These go through the `ralph` command with the sandbox on, which costs several times as much. */
const LAUNCHER_EVERY = 50;

const resident = startResident();
process.on("message", async (seed: number) => {
  const night = await playNight(seed, seed % LAUNCHER_EVERY === 0 ? launcher : await resident);
  if (process.connected) process.send(night);
});
process.on("disconnect", async () => {
  await (await resident).close();
  process.exit();
});
