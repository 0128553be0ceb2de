import { join } from "node:path";
import { describe, expect } from "vitest";
import { parsePrd } from "../../../src/loop/prd/parse-prd.ts";
import { planIssues } from "../../../src/loop/prd/plan-issues.ts";
import { renderCheck } from "../../../src/loop/prd/plan-warnings.ts";
import { readPrd } from "../../../src/loop/prd/prd-file.ts";
import { StoryFile } from "../../../src/loop/prd/story-file.ts";
import { applyEdits } from "../../../src/text/encoding.ts";
import { bash, say, write } from "../../support/model/turns.ts";
import { test } from "../project.ts";

const json = (file, tag = null) => parsePrd(Buffer.from(JSON.stringify(file)), "prd.json", tag);
const markdown = (text) => parsePrd(Buffer.from(text), "tasks.md");
const states = ({ stories }) => stories.map(({ title, state }) => `${title} ${state}`).join(", ");

describe("Kiro's optional tasks", () => {
  const KIRO = "- [x] 1. Build the form\n  - [x] 1.1 Fields\n  - [ ]* 1.2 Property tests\n- [ ] 2. Send it\n";

  test.for([
    [KIRO, "1. Build the form done, 2. Send it open"],
    [
      "- [ ]* 1. Tests\n  - [ ] 1.1 Unit\n- [x]* 2. Docs\n- [-]* 3. Demo",
      "1. Tests dropped, 2. Docs done, 3. Demo open",
    ],
    ["- [x] a\n  - [ ]\\* b\n    - [ ] c\n  - [ ] * 1.2 d", "a done"],
    ["- [ ] a\n  - [ ]* b", "a open"],
    ["### US-1: a\n- [x] b\n- [ ]* c\n### US-2: d\n- [ ]* e", "a done, d dropped"],
    ["- [ ]*a* b\n- [ ] **c**\n- [ ] * matches all", "a b open, c open, * matches all open"],
  ])("%j", ([text, expected]) => {
    expect(states(markdown(text))).toBe(expected);
  });

  test("are no criteria of a story's issue", () => {
    expect(markdown(KIRO).stories[0].criteria).toEqual(["1.1 Fields"]);
  });

  test("the agent is told to leave them, and the loop ends without them", async ({ project, model }) => {
    project.useRealClaude();
    project.commit("tasks.md", KIRO);
    model.queue(bash("sed -i 's/\\[ \\] 2/[x] 2/' tasks.md"), say("Sent."));
    expect((await project.loop({ file: "tasks.md" })).outcome).toEqual({ kind: "completed" });
    expect(model.sessions.map(({ seen }) => seen)).toEqual([expect.stringContaining("`[ ]*` is optional")]);
  });
});

describe("Task Master's tags", () => {
  const FILE = ".taskmaster/tasks/tasks.json";
  const STATE = ".taskmaster/state.json";
  const tagged = (status = "pending") => ({
    master: {
      tasks: [
        { id: 1, title: "a", status: "done" },
        { id: 2, title: "b", status: "pending", dependencies: [1] },
      ],
    },
    search: {
      tasks: [
        { id: 1, title: "c", status, testStrategy: "`npm test` passes", dependencies: [2] },
        { id: 2, title: "d", status: "done" },
      ],
    },
  });

  test("only the current tag is read, checked and filed, and without one it is master", ({ project }) => {
    project.write(FILE, JSON.stringify(tagged()));
    expect(states(readPrd(join(project.cwd, FILE)).prd)).toBe("a done, b open");
    project.write(STATE, '\ufeff{"currentTag":"search"}\r\n');
    const { prd } = readPrd(join(project.cwd, FILE));
    expect(renderCheck("tasks.json", prd, [])).toBe("tasks.json: 2 stories, 1 open, in the tag search\n  1. 1: c");
    expect(planIssues(prd, new Map(), { parallel: false, release: null })).toMatchObject([
      { story: { title: "c", criteria: ["`npm test` passes"] }, after: [] },
    ]);
  });

  test.for([
    ['{"currentTag":"serach"}', /no tasks in the current tag, "serach". Its tags are "master", "search", "new"/],
    ['{"currentTag":"new"}', /no tasks in the current tag, "new"/],
    ['{"currentTag":', /state.json cannot be read/],
  ] as const)("the state %s is refused", ([state, message], { project }) => {
    project.write(FILE, JSON.stringify({ ...tagged(), new: { tasks: [] } }));
    project.write(STATE, state);
    expect(() => readPrd(join(project.cwd, FILE))).toThrow(message);
  });

  test("a file from before tags, and a plan in two parts, are read whole", () => {
    const { master, search } = tagged();
    expect(states(json(master, "master"))).toBe("a done, b open");
    expect(states(json({ backend: master, frontend: search }))).toBe("a done, b open, c open, d done");
  });

  test("the agent can neither change the tag nor remove another, and a failed check opens only its task", ({
    project,
  }) => {
    project.write(FILE, JSON.stringify(tagged()));
    project.write(STATE, '{"currentTag":"search"}');
    const file = new StoryFile(join(project.cwd, FILE), project.home);
    project.write(STATE, '{"currentTag":"master"}');
    project.write(FILE, JSON.stringify({ search: tagged("done").search }));
    expect(file.judge(false).warnings).toEqual([expect.stringContaining("Other tags were removed: master")]);
    project.write(FILE, JSON.stringify(tagged("done")));
    expect(file.judge(false).complete).toBe(true);
    file.reopenFinished();
    expect(project.read(FILE)).toBe(JSON.stringify(tagged()));
  });

  test("a loop in a worktree builds the current tag, though its state is not committed", async ({ project, model }) => {
    project.commit(FILE, JSON.stringify(tagged()));
    project.write(STATE, '{"currentTag":"search"}');
    model.queue(write(FILE, JSON.stringify(tagged("done"))), say("Built."));
    const { outcome, warnings } = await project.loop({ file: FILE, worktree: true, maxIterations: 1 });
    expect(outcome).toEqual({ kind: "completed" });
    expect(warnings).toContain("Only the tag search is built, and not master.");
    expect(model.sessions[0].prompt).toContain('Work only on the tasks under "search"');
  });
});

describe("a flag that switches a story off", () => {
  test.for([
    [{ skip: true }, "dropped"],
    [{ Skipped: "yes" }, "dropped"],
    [{ skip: "needs a bank account" }, "dropped"],
    [{ is_disabled: 1 }, "dropped"],
    [{ enabled: false }, "dropped"],
    [{ skip: false }, "open"],
    [{ skip: null }, "open"],
    [{ skip: "none" }, "open"],
    [{ skip: ["lint"] }, "open"],
    [{ ignore: "dist/" }, "open"],
    [{ enabled: true }, "open"],
    [{ skipTests: true }, "open"],
  ])("%j leaves it %s", ([fields, state]) => {
    const prd = json({ features: [{ title: "a", passes: false, ...(fields as object) }] });
    expect([states(prd), prd.whatToLeave.length]).toEqual([`a ${state}`, state === "open" ? 0 : 1]);
  });

  test("on a phase, it switches off the phase's stories", () => {
    const phase = (title, skip) => ({ skip, tasks: [{ title, done: false }] });
    expect(states(json({ phases: [phase("a", true), phase("b", false)] }))).toBe("a dropped, b open");
  });

  test("an agent with the person's own prompt is told too, and may not skip a story itself", async ({
    project,
    model,
  }) => {
    const prd = (skip) =>
      JSON.stringify([
        { id: "F1", passes: false, skip: true },
        { id: "F2", passes: false, skip },
      ]);
    project.commit("prd.json", prd(false));
    project.commit("prompt.md", "Build one story.");
    project.useRealClaude();
    model.queue(write("prd.json", prd(true)), say("Skipped."));
    await project.loop({ file: "prd.json", maxIterations: 1 });
    expect(model.sessions[0].seen).toContain("Leave out whatever is switched off");
    expect(project.read("prd.json")).toBe(prd(false));
  });
});

describe("a done flag with a name of its own", () => {
  const listOf = (key, more = {}) =>
    [true, false].map((value, index) => ({ description: "ab"[index], [key]: value, ...more }));

  test.for(["tested", "Verified", "isShipped", "e2e_passed", "works"])("%s is read, taught and written back", (key) => {
    const bytes = Buffer.from(JSON.stringify(listOf(key, { required: true })));
    const prd = parsePrd(bytes, "prd.json");
    expect([states(prd), prd.howToFinish]).toEqual(["a done, b open", `set "${key}": true`]);
    expect(applyEdits(bytes, prd.stories[0].reopen).toString()).toBe(bytes.toString().replace("true", "false"));
  });

  test("it is found in a list of any name, and yields to a usual flag", () => {
    expect(states(json({ checks: listOf("tested") }))).toBe("a done, b open");
    expect(states(json(listOf("tested", { passes: false })))).toBe("a open, b open");
  });

  test.for([
    ...["required", "blocked", "untested", "notTested", "must_pass", "automated"].map((key) => [
      listOf(key),
      /has a done flag/,
    ]),
    [listOf("tested", { deployed: false }), /could be "tested" or "deployed"/],
    [{ features: [{ name: "a" }], browsers: [{ name: "b", tested: true }] }, /has a done flag/],
  ])("%j is refused", ([file, message]) => {
    expect(() => json(file)).toThrow(message as RegExp);
  });
});
