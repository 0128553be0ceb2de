import { expect } from "vitest";
import { renderCommitMessage } from "../../src/loop/auto-commit.ts";
import { renderSummary } from "../../src/loop/output/render-outcome.ts";
import { TOKEN } from "../support/model/model.ts";
import { bash, say, together, write } from "../support/model/turns.ts";
import { prdOf, story } from "./prd/checkout.ts";
import { done, test } from "./project.ts";

test("only the agent's source is committed, and the rest is reported", async ({ project, model }) => {
  project.write("README.md", "# My edit\n");
  project.write("staged.txt", "mine");
  project.git("add", "staged.txt");
  project.write("notes.txt", "mine");
  const files = { ".env": "KEY=1", "node_modules/x/index.js": "", "src/new.ts": "new", "src/login.ts": TOKEN };
  const writes = Object.entries(files).map(([path, contents]) => write(path, contents));
  model.queue(together(...writes, bash("echo more >> README.md")), done());

  const { warnings } = await project.loop();

  expect(project.git("show", "--name-only", "--format=%s")).toBe("Add src/new.ts\n\nsrc/new.ts");
  expect(project.git("status", "--porcelain", "staged.txt", "notes.txt")).toBe("A  staged.txt\n?? notes.txt");
  expect(project.read("README.md")).toBe("# My edit\nmore\n");
  expect(warnings[0]).toMatch(/stay out of the loop's commits: README.md, staged.txt, notes.txt/);
  const left = warnings.slice(1).map((text) => /^Not committed: (\S+)/.exec(text)[1]);
  expect(left.sort()).toEqual([".env", "README.md", "node_modules/", "src/login.ts"]);
});

test("what the person edits during a pause stays theirs", async ({ project, model }) => {
  model.queue(write("a.txt", "a"), say("One more."));
  model.queue(write("b.txt", "b"), done());
  const { only } = await project.loop({
    person(event, controls) {
      if (event.kind === "iteration-started" && event.number === 1) controls.togglePause();
      if (event.kind !== "paused") return;
      project.write("mine.txt", "mine");
      controls.togglePause();
    },
  });
  expect(only("paused")).toHaveLength(1);
  expect(project.subjects()).toEqual(["Add a.txt", "Add b.txt"]);
});

test("a hook that refuses the commit in silence is reported, and the work stays", async ({ project, model }) => {
  project.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n", 0o755);
  model.queue(write("a.txt", "a"), done());
  const { warnings, history } = await project.loop();
  expect(warnings).toEqual([expect.stringContaining("stay uncommitted")]);
  expect([history.iterations[0].commit, project.read("a.txt")]).toEqual([null, "a"]);
});

test("the next iteration hears why a hook refused, and so does the summary", async ({ project, model }) => {
  project.write(".git/hooks/pre-commit", `#!/bin/sh\necho "a.txt:1 is too long ${TOKEN}"\nexit 1\n`, 0o755);
  model.queue(write("a.txt", "a"), say("One more."));
  model.queue(done());
  const noted = project.stub("claude-noting", 'exec claude "$@"');
  const { outcome, history } = await project.loop({ agent: { command: "claude-noting" } });
  expect(noted().at(-1)).toMatch(/Git refused .*a\.txt:1 is too long/s);
  expect(JSON.stringify([noted(), history])).not.toContain(TOKEN);
  expect(renderSummary(outcome, history, null)).toMatch(/not committed: .*a\.txt:1 is too long/);
});

test.for([
  ["fails", "exit 1"],
  ["stages it", "git add a.txt"],
])("a hook that formats a file and then %s leaves a commit and a clean tree", async ([, then], { project, model }) => {
  project.write(".git/hooks/pre-commit", `#!/bin/sh\ngrep -q neat a.txt && exit\necho neat > a.txt\n${then}\n`, 0o755);
  model.queue(write("a.txt", "untidy"), done());
  const { warnings } = await project.loop();
  expect([project.git("show", "HEAD:a.txt"), project.git("status", "--porcelain"), warnings]).toEqual(["neat", "", []]);
});

test("nothing is staged into the person's unfinished merge", async ({ project, model }) => {
  project.git("switch", "-qc", "other");
  project.commit("other.txt", "other");
  project.git("switch", "-q", "main");
  project.git("merge", "-q", "--no-ff", "--no-commit", "other");
  model.queue(write("a.txt", "a"), done());
  const { warnings } = await project.loop();
  expect(project.git("status", "--porcelain")).toBe("A  other.txt\n?? a.txt");
  expect(warnings.at(-1)).toContain("a merge is in progress");
});

test("the person's edits stay theirs when the agent moves the file", async ({ project, model }) => {
  project.write("README.md", "# My edit\n");
  project.write("notes.txt", "mine");
  const move = "git mv README.md INTRO.md && rm notes.txt";
  model.queue(together(bash(move), write("docs/notes.txt", "mine, and more"), write("a.txt", "a")), done());
  await project.loop();
  expect(project.subjects()).toEqual(["Add a.txt"]);
});

test("a report that --verify writes does not hide a stall", async ({ project, model }) => {
  model.answer(() => [done()]);
  const { outcome, history } = await project.loop({ verify: "echo run >> report.xml; exit 1", maxIterations: 4 });
  expect([outcome.kind, history.iterations.length]).toEqual(["stalled", 3]);
});

test("what only --verify wrote is not committed, but the agent's files are, formatted", async ({ project, model }) => {
  project.commit("stamp.txt", "old");
  model.queue(write("a.txt", "untidy"), done());
  model.queue(together(write("b.txt", "b"), bash("echo mine > report.xml")), say("I ran the tests too."));
  model.queue(write("stamp.txt", "the agent's"), say("One more."));
  const verify = "echo run > report.xml; echo new > stamp.txt; echo neat > a.txt; exit 1";
  const { warnings } = await project.loop({ verify, maxIterations: 3 });
  expect(project.subjects()).toEqual(["Add a.txt", "Add b.txt", "Update stamp.txt"]);
  expect([project.git("show", "HEAD:a.txt"), project.git("status", "--porcelain")]).toEqual(["neat", "?? report.xml"]);
  expect(warnings[0]).toBe("Not committed, because --verify wrote them: stamp.txt, report.xml.");
});

test("the first commit of a new repository works too", async ({ project, model }) => {
  project.git("switch", "-q", "--orphan", "fresh");
  model.queue(write("a.txt", "a"), done());
  const { history } = await project.loop();
  expect([project.subjects(), history.iterations[0].progress]).toEqual([["Add a.txt"], true]);
});

test("--no-auto-commit commits nothing, and still sees progress", async ({ project, model }) => {
  model.answer(() => [bash("echo more >> a.txt"), say("One more.")]);
  const { history } = await project.loop({ autoCommit: false, maxIterations: 2 });
  expect([project.subjects(), history.iterations.map(({ progress }) => progress)]).toEqual([[], [true, true]]);
});

test("--worktree takes the uncommitted task along and leaves the checkout alone", async ({ project, model }) => {
  project.write("task.md", "todo: a");
  model.queue(together(write("a.txt", "a"), write("task.md", "done: a")), say("One more."));
  model.queue(done());
  const { setting } = await project.loop({ file: "task.md", worktree: true });
  expect(model.sessions.map(({ prompt }) => prompt)).toEqual(["todo: a", "done: a"]);
  expect([project.read("task.md"), project.git("status", "--porcelain")]).toEqual(["todo: a", "?? task.md"]);
  expect(project.git("log", "--format=%s", `main..${setting.branch}`)).toBe("Add a.txt");
});

test("a PRD's worktree is on the PRD's branch, and a second one, which is refused, is removed", async ({
  project,
  model,
}) => {
  project.commit("prd.json", prdOf([story("A")]));
  const places = () => [project.git("worktree", "list"), project.git("branch", "--list")];
  model.queue(say("Half way."));
  const first = await project.loop({ file: "prd.json", worktree: true, maxIterations: 1 });
  expect([first.setting.branch, project.git("branch", "--list", "ralph-loop/*")]).toEqual(["ralph/cart", ""]);
  const before = places();
  const { outcome, history, setting } = await project.loop({ file: "prd.json", worktree: true });
  expect(outcome).toEqual({ kind: "failed", message: expect.stringContaining("ralph/cart is checked out in") });
  expect([before[0].split("\n").length, places()]).toEqual([2, before]);
  expect(renderSummary(outcome, history, setting.branch)).not.toContain("The work is in");
});

test("a message is the agent's last, or else is made from the changes", () => {
  const many = Array.from({ length: 9 }, (_, index) => ({ path: `src/file-${index}.ts`, isNew: index > 0 }));
  const text = "I use <commit_message> tags.\n<commit_message>\n--amend \u001b[31mred\n\nWhy.\n</commit_message>";
  expect(renderCommitMessage(text, many)).toBe("--amend red\n\nWhy.");
  expect(renderCommitMessage("<commit_message> </commit_message>", many)).toMatch(/^Update 9 files\n\nUpdate src/);
});
