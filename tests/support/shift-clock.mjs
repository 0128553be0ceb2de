// Preloaded into ralph, so that a story can be set at any hour. Only the date moves: timers keep their length.
const shift = Number(new URL(import.meta.url).searchParams.get("by"));
const realNow = Date.now;
Date.now = () => realNow() + shift;
globalThis.Date = new Proxy(Date, {
  construct: (target, parts) => (parts.length > 0 ? new target(...parts) : new target(Date.now())),
});
