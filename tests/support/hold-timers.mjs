// Preloaded into ralph, so that a test decides when a timeout ends. A `setTimeout` whose delay is one of the `ms`
// in this module's URL does not fire by itself. SIGUSR2 fires all those that are waiting.
const delays = new URL(import.meta.url).searchParams.getAll("ms").map(Number);
const { setTimeout: realSet, clearTimeout: realClear } = globalThis;
const LONGEST_DELAY_MS = 2 ** 31 - 1;
const waiting = new Map();

globalThis.setTimeout = (callback, ms, ...args) => {
  if (!delays.includes(ms)) return realSet(callback, ms, ...args);
  const timer = realSet(() => {}, LONGEST_DELAY_MS);
  waiting.set(timer, () => callback(...args));
  return timer;
};

globalThis.clearTimeout = (timer) => {
  waiting.delete(timer);
  realClear(timer);
};

process.on("SIGUSR2", () => {
  for (const [timer, fire] of [...waiting]) {
    if (!waiting.has(timer)) continue;
    clearTimeout(timer);
    fire();
  }
});
