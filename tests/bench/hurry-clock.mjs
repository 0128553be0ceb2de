// Preloaded into the daemon: each wait for its next tick passes at once, and counts as a minute.
const [realNow, realTimeout] = [Date.now, globalThis.setTimeout];
let skipped = 0;
Date.now = () => realNow() + skipped;
globalThis.setTimeout = (callback, ms, ...rest) => {
  if (ms > 1000) return realTimeout(callback, ms, ...rest);
  return realTimeout(() => {
    skipped += 60_000;
    callback(...rest);
  }, 20);
};
