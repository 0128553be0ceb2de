import { expect } from "vitest";
import { onCredits, onExtraUsage, planLimit, say, write } from "../support/model/turns.ts";
import { done, test } from "./project.ts";

const HOUR = 3_600_000;

test("a limit that resets in two hours is waited out, and uses no iteration", async ({ project, model }) => {
  const resetsAt = Math.floor(Date.now() / 1000) * 1000 + 2 * HOUR;
  model.queue(write("half.txt", "half"), planLimit(resetsAt));
  model.queue(done());
  const { outcome, history, only } = await project.loop({ maxIterations: 1 });
  expect(only("waiting")).toMatchObject([{ until: resetsAt + 1000 }]);
  expect([outcome.kind, history.iterations.length]).toEqual(["completed", 1]);
  expect(project.subjects()).toEqual(["Add half.txt"]);
});

test("a limit that resets in days ends the loop", async ({ project, model }) => {
  model.queue(planLimit(Date.now() + 48 * HOUR));
  expect((await project.loop()).history).toMatchObject({ result: "usage", iterations: [] });
});

test("past the 5-hour threshold, the next iteration waits for the reset", async ({ project, model }) => {
  model.queue(() => Object.assign(model.usage, { fiveHour: 85 }), say("One more."));
  model.queue(done());
  let startedBefore = 0;
  const onWait = () => {
    startedBefore = model.sessions.length;
    model.usage.fiveHour = 0;
  };
  const { outcome, only } = await project.loop({ gate: true, onWait });
  expect(only("waiting")).toMatchObject([{ until: model.usage.fiveHourResetsAt + 1000 }]);
  expect([outcome.kind, startedBefore, model.counts.probes]).toEqual(["completed", 1, 2]);
});

test("past the weekly threshold, a headless loop stops and names --no-gate", async ({ project, model }) => {
  model.usage.week = 75;
  const { code, stdout } = await project.ralph("Do the work");
  expect([code, stdout, model.sessions]).toEqual([3, expect.stringMatching(/75%.*--no-gate/), []]);
  model.queue(done());
  expect((await project.loop({ gate: false })).outcome.kind).toBe("completed");
});

test("past the weekly threshold, a person is asked once", async ({ project, model }) => {
  model.usage.week = 75;
  model.queue(say("One more."));
  model.queue(done());
  const person = (event, controls) => event.kind === "asking" && controls.resume();
  const { outcome, only } = await project.loop({ gate: true, person });
  expect([outcome.kind, only("asking")]).toMatchObject(["completed", [{ question: { kind: "usage" } }]]);
});

test("paid extra usage interrupts the iteration, and the loop waits", async ({ project, model }) => {
  model.queue(onExtraUsage(write("a.txt", "a")), () => new Promise(() => {}));
  model.queue(done());
  const { history, only } = await project.loop({ gate: true });
  expect([history.result, history.iterations.length, only("waiting").length]).toEqual(["completed", 1, 1]);
});

test("an iteration whose last reply is on credits counts, and ends the loop", async ({ project, model }) => {
  model.queue(onCredits(say("One more.")));
  const { outcome, history, warnings } = await project.loop({ gate: true });
  expect([outcome, history.iterations.length, warnings]).toEqual([
    { kind: "failed", message: expect.stringContaining("paid usage credits") },
    1,
    [expect.stringContaining("paid usage credits")],
  ]);
});

test("unreadable usage is one warning, and the loop goes on", async ({ project, model }) => {
  model.usage.week = null;
  model.queue(say("One more."));
  model.queue(done());
  const { outcome, warnings } = await project.loop({ gate: true });
  expect([outcome.kind, warnings]).toEqual(["completed", [expect.stringContaining("Usage cannot be read")]]);
  expect(model.counts.probes).toBe(1);
});

test("the person's API key is used, with a warning", async ({ project, model }) => {
  project.env.ANTHROPIC_API_KEY = "sk-ant-api-made-up";
  model.queue(done());
  const { warnings } = await project.loop({ gate: true });
  expect([model.sessions[0].credential, warnings]).toEqual(["sk-ant-api-made-up", [expect.stringContaining("billed")]]);
});
