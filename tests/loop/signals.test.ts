import fc from "fast-check";
import { expect, test } from "vitest";
import { planNextStep } from "../../src/loop/core/plan-next-step.ts";
import { DEFAULT_SIGNAL, findSignal } from "../../src/loop/core/signal.ts";
import samples from "./signals.json" with { type: "json" };

const TAG = DEFAULT_SIGNAL;

function expected(signal) {
  if (!signal) return null;
  if (signal === "complete") return { kind: "complete" };
  return signal.blocked ? { kind: "blocked", reason: signal.blocked } : { kind: "decide", question: signal.decide };
}

test.each([
  ...samples.cases,
  { message: `~~~\n${TAG}\n~~~`, signal: null },
  { message: `Example:\n\n    ${TAG}`, signal: null },
  { message: `\`\`\`\`md\n\`\`\`\n${TAG}\n\`\`\`\n\`\`\`\``, signal: null },
  { message: `<details>\n\`\`\`\n${TAG}\n\`\`\``, signal: null },
  { message: `> You said. ${TAG}`, signal: null },
  { message: `1. ${TAG}`, signal: null },
  { message: `I end with a tag, e.g. ${TAG}`, signal: null },
  { message: `${TAG} is what I will say later.`, signal: null },
  { message: `\ufeff\`\`\`\nnpm test\n\`\`\`\n${TAG}`, signal: "complete" },
  { message: `I use the \`<promise>\` tag.\n\n${TAG}`, signal: "complete" },
  { message: "<promise>\nCOMPLETE\n</promise>", signal: "complete" },
  { message: "<promise>BLOCKED: `docker` is missing</promise>", signal: { blocked: "`docker` is missing" } },
  ...[
    "🎉 TAG",
    "TAG ✅",
    "All done! 🎉 TAG 🎉",
    "**✅ TAG**",
    "## 👍🏽 TAG",
    "👩‍💻✔️ TAG",
    ":tada: TAG",
    "=== TAG ===",
    "TAG.",
    "**TAG**!",
    "⚠️ One warning is left. TAG",
  ].map((message) => ({ message: message.replace("TAG", TAG), signal: "complete" })),
  ...[
    "❌ TAG",
    "TAG ⏳",
    "🎉 Next time I print TAG",
    "I will not print 🎉 TAG",
    "🎉 TAG comes later",
    "- ✅ TAG",
    "* TAG",
    "> 🎉 TAG",
    "🎉 `TAG`",
    "~~TAG~~",
    "TAG?",
    "TAG...",
    '"TAG"',
  ].map((message) => ({ message: message.replace("TAG", TAG), signal: null })),
  { message: "🚫 <promise>BLOCKED: no key</promise>", signal: { blocked: "no key" } },
])("the signal in $message", async ({ message, signal }) => {
  expect(await findSignal(message, TAG)).toEqual(expected(signal));
});

test("a signal of one's own replaces the default, with or without a tag", async () => {
  expect(await findSignal("Tests pass. ALL (DONE)", "ALL (DONE)")).toEqual({ kind: "complete" });
  expect(await findSignal("<promise>ALL (DONE)</promise>", "ALL (DONE)")).toEqual({ kind: "complete" });
  expect(await findSignal("🎉 ALL (DONE)", "ALL (DONE)")).toEqual({ kind: "complete" });
  expect(await findSignal("One of three. Tests pass.", "Tests pass")).toBeNull();
  expect(await findSignal("We are not ALL (DONE)", "ALL (DONE)")).toBeNull();
  expect(await findSignal(TAG, "ALL (DONE)")).toBeNull();
  expect(await findSignal(TAG, null)).toBeNull();
});

test("nothing inside a fence is a signal", async () => {
  const piece = fc.constantFrom(TAG, "\n", "Done. ", "> ", "```", "<promise>BLOCKED: x</promise>", "\r\n", "**");
  const property = fc.asyncProperty(fc.array(piece, { maxLength: 12 }), async (pieces) => {
    expect(await findSignal(`~~~\n${pieces.join("")}\n~~~`, TAG)).toBeNull();
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test.each([
  [{}, "continue"],
  [{ signal: { kind: "complete" } }, "continue"],
  [{ complete: true, iteration: 5, idle: 3 }, "completed"],
  [{ complete: true, signal: { kind: "blocked", reason: "x" } }, "blocked"],
  [{ iteration: 5 }, "limit"],
  [{ iteration: 5000, maxIterations: null }, "continue"],
  [{ idle: 2, failures: 2 }, "continue"],
  [{ idle: 3 }, "stalled"],
  [{ failures: 3 }, "failing"],
])("after %j the next step is %s", (change, kind) => {
  const standing = { iteration: 1, maxIterations: 5, signal: null, complete: false, idle: 0, failures: 0 };
  expect(planNextStep({ ...standing, ...change }).kind).toBe(kind);
});
