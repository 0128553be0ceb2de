// Preloaded into ralph, so that a story can be set at any hour. Only the date moves: timers keep their length.
const realNow = Date.now;
Date.now = () => realNow() + Number(process.env.STORY_CLOCK_SHIFT_MS ?? 0);
globalThis.Date = new Proxy(Date, {
  construct: (target, parts) => (parts.length > 0 ? new target(...parts) : new target(Date.now())),
});
