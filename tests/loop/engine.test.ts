import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { DEFAULT_SIGNAL } from "../../src/loop/core/signal.ts";
import { renderNote } from "../../src/loop/render-note.ts";
import * as turns from "../support/model/turns.ts";
import { done, test } from "./project.ts";

const { bash, commit, costing, hang, loginExpired, misbehave, say, together, write } = turns;

test("a tag in a sentence, a fence, a tool's output or a sub-agent's message is no signal", async ({
  project,
  model,
}) => {
  const message = { model: "opus", content: [{ type: "text", text: DEFAULT_SIGNAL }] };
  const subagent = misbehave({ do: "print", line: { type: "assistant", parent_tool_use_id: "toolu_1", message } });
  model.queue(write("1", "1"), say(`I will not yet say ${DEFAULT_SIGNAL}\n\`\`\`\n${DEFAULT_SIGNAL}\n\`\`\``));
  model.queue(together(write("2", "2"), bash(`echo '${DEFAULT_SIGNAL}'`)), subagent, say(""));
  model.queue(done());
  const { history } = await project.loop();
  expect(history.iterations.map(({ promiseTag }) => promiseTag)).toEqual([null, null, "COMPLETE"]);
});

test("commits of the agent's own are progress, and three rounds of notes alone are a stall", async ({
  project,
  model,
}) => {
  for (const name of ["a", "b", "c"]) model.queue(commit(name), say("One more."));
  model.queue(bash("echo tried >> progress.txt; git add -A; git commit -qm Notes"), say("Hm."));
  model.answer(() => [bash("echo tried >> progress.txt; echo $$ > test.log"), say("Hm.")]);
  const { outcome, history } = await project.loop();
  expect(outcome).toEqual({ kind: "stalled" });
  expect(history.iterations.map(({ progress }) => progress)).toEqual([true, true, true, false, false, false]);
});

test("without git, changed files are progress and nothing is committed", async ({ project, model }) => {
  rmSync(join(project.cwd, ".git"), { recursive: true });
  model.queue(write("src/a.ts", "a"), say("One more."));
  model.queue(say("Hm."));
  const { history, warnings } = await project.loop({ maxIterations: 2 });
  expect(history.iterations.map(({ progress }) => progress)).toEqual([true, false]);
  expect(warnings).toEqual([expect.stringContaining("not in a git repository")]);
});

test("only three failures in a row stop the loop, and a failed iteration is not committed", async ({
  project,
  model,
}) => {
  const crash = misbehave({ do: "crash", stderr: "out of memory" });
  model.queue(crash);
  model.queue(say("Fine."));
  model.answer(() => [together(done(), write("half.txt", "half")), crash]);
  const { outcome, history } = await project.loop();
  expect(outcome).toEqual({ kind: "failed", message: expect.stringContaining("out of memory") });
  expect([history.iterations.length, project.subjects()]).toEqual([5, []]);
});

test("an expired login stops the loop at once, with the fix", async ({ project, model }) => {
  model.queue(loginExpired());
  expect((await project.loop()).outcome).toEqual({ kind: "failed", message: expect.stringContaining("auth login") });
});

test("an iteration that runs out of time fails", async ({ project, model }) => {
  model.answer(() => [hang()]);
  const { history } = await project.loop({ timeoutMs: 200, maxIterations: 1 });
  expect(history.iterations[0].error).toContain("--timeout");
});

test("the budget is for the whole loop", async ({ project, model }) => {
  model.answer(() => [costing({ output: 24_000 }, say("More to do."))]);
  const { outcome, history } = await project.loop({ budgetUsd: 1 });
  expect([outcome.kind, history.iterations.length]).toEqual(["budget", 2]);
  expect(history.costUsd).toBeCloseTo(1.2, 1);
});

test("an answer and a failed check reach the next iteration only, beside the same prompt", async ({
  project,
  model,
}) => {
  project.useRealClaude();
  model.queue(say("<promise>DECIDE: REST or GraphQL?</promise>"));
  model.queue(done());
  model.queue(together(write("api.txt", "rest"), bash("git push origin main")), done());
  const { outcome, history, warnings } = await project.loop({
    prompt: `Build the API, then say ${DEFAULT_SIGNAL}`,
    verify: "cat api.txt || { echo no $((40 + 2)) routes; exit 1; }",
    person: (event, controls) => event.kind === "asking" && controls.resume("Plain REST, please"),
  });
  expect(outcome.kind).toBe("completed");
  expect(history.iterations.map(({ verified }) => verified)).toEqual([null, false, true]);
  expect(new Set(model.sessions.map(({ prompt }) => prompt)).size).toBe(1);
  const heard = (words) => model.sessions.map(({ seen }) => seen.includes(words));
  expect(heard("Plain REST, please")).toEqual([false, true, false]);
  expect(heard("no 42 routes")).toEqual([false, false, true]);
  expect(heard("BLOCKED: the reason")).toEqual([false, false, false]);
  expect(warnings).toEqual(["The agent was not allowed to run: git push origin main."]);
});

test("the note teaches a signal of one's own, unless the prompt does", () => {
  expect(renderNote("Fix it.", "SHIPPED", {})).toContain("\nSHIPPED when the whole task is done");
  expect(renderNote("Fix it, then say SHIPPED.", "SHIPPED", {})).toBe("");
});

test("a prompt file that the agent deletes ends the loop, with its history", async ({ project, model }) => {
  project.commit("task.md", "Tidy up.");
  model.queue(bash("rm task.md"), say("Tidied."));
  const { history } = await project.loop({ file: "task.md" });
  expect(history).toMatchObject({ result: "failed", detail: expect.stringContaining("task.md does not exist") });
  expect(project.subjects()).toEqual(["Remove task.md"]);
});

test("the history is on disk after each iteration", async ({ project, model }) => {
  let [id, midway] = ["", null];
  model.queue(say("One more."));
  model.queue(() => {
    midway = JSON.parse(readFileSync(join(project.home, `.ralph/history/${id}.json`), "utf8"));
  }, done());
  await project.loop({ person: (event) => (id = event.setting?.id ?? id) });
  expect(midway).toMatchObject({ result: "running", iterations: [{ number: 1, output: "One more." }] });
});

test("a prompt file that has become a link is not followed", async ({ project, model }) => {
  project.write("../diary.txt", "dear diary");
  project.write("task.md", "Tidy up.");
  model.queue(bash("ln -sf ../diary.txt task.md"), say("Tidied."));
  const { outcome } = await project.loop({ file: "task.md" });
  expect(outcome).toEqual({ kind: "failed", message: expect.stringContaining("leads to another file") });
});
