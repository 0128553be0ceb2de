import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { renderToString } from "ink";
import { expect } from "vitest";
import { renderLines } from "../../src/loop/output/render-lines.ts";
import { Stories, Times } from "../../src/loop/tui/panels.tsx";
import { planKey } from "../../src/loop/tui/plan-key.ts";
import { EMPTY_VIEW, planView } from "../../src/loop/tui/plan-view.ts";
import { Colour } from "../../src/loop/tui/theme.tsx";
import { findProgram } from "../../src/system/program.ts";
import { hang, say } from "../support/model/turns.ts";
import { LAUNCHER } from "../support/ralph-command.ts";
import { done, test } from "./project.ts";

const working = { kind: "working", since: 0 };
const blocked = { kind: "asking", question: { kind: "blocked", text: "No Docker" } };
const draw = (element) => renderToString(<Colour value={false}>{element}</Colour>, { columns: 80 });

test.for([
  ["p", {}, working, null, { kind: "toggle-pause" }],
  ["Q", {}, working, null, { kind: "quit" }],
  ["c", { ctrl: true }, blocked, "use", { kind: "interrupt", presses: 1 }],
  ["\u0003\u0003", {}, working, null, { kind: "interrupt", presses: 2 }],
  ["r", {}, blocked, null, { kind: "resume", answer: "" }],
  ["R", {}, blocked, null, { kind: "edit", draft: "R" }],
  ["p", {}, blocked, null, { kind: "edit", draft: "p" }],
  ["q", {}, blocked, "use s", { kind: "edit", draft: "use sq" }],
  ["one\rtwo", {}, blocked, "", { kind: "edit", draft: "one two" }],
  ["", { delete: true }, blocked, "ok👍🏽", { kind: "edit", draft: "ok" }],
  ["", { escape: true }, blocked, "use", { kind: "edit", draft: null }],
  ["\r", { return: true }, blocked, "REST", { kind: "resume", answer: "REST" }],
  ["\r", { return: true }, { kind: "asking", question: { kind: "usage" } }, null, { kind: "none" }],
])("the key %j %j", ([input, key, phase, draft, action]) => {
  expect(planKey(input, key, phase, draft)).toEqual(action);
});

test("the preview keeps the last 50 lines, without terminal escapes", () => {
  const text = Array.from({ length: 40 }, (_, line) => `\u001b[2Jline ${line}`).join("\r\n");
  const event = { kind: "agent", event: { kind: "text", text, subagent: false } };
  const { preview } = planView(planView(EMPTY_VIEW, event, "agent"), event, "agent");
  expect([preview.length, preview[0].text, preview.at(-1).text]).toEqual([50, "line 30", "line 39"]);
});

test("each iteration's time is compared with the one before", () => {
  const times = [60_000, 45_000, 125_000].map((duration, index) => ({ number: index + 1, duration }));
  expect(draw(<Times times={times} columns={80} />)).toBe("#1 1m  #2 45s ▼15s  #3 2m 5s ▲1m 20s");
});

test("a long list of stories is shown around the next one", () => {
  const state = (index) => (index < 5 ? "done" : index === 5 ? "current" : "open");
  const stories = Array.from({ length: 10 }, (_, index) => ({ id: `US-${index}`, title: "A\nB", state: state(index) }));
  expect(draw(<Stories stories={stories} room={3} />).split("\n")).toEqual([
    "Stories 5/10 ██████████░░░░░░░░░░",
    ...[" ✓ US-4 A B", " ▸ US-5 A B", " · US-6 A B"],
  ]);
  expect(renderLines({ kind: "stories", stories }, "loop")[0].text).toBe("Stories: 5 of 10 done. Next: US-5 A B");
});

const script = process.platform === "linux" && findProgram("script", "/usr/bin:/bin");

test.runIf(script)(
  "in a terminal: answer, pause, resume and quit, and the screen is given back",
  async ({ project, model }) => {
    const second = hang();
    model.queue(say("<promise>DECIDE: REST or GraphQL?</promise>"));
    model.queue(second, say("One more."));
    model.queue(say("<promise>BLOCKED: No Docker</promise>"));
    const env = { ...project.env, TERM: "xterm", SHELL: "/bin/sh", NO_COLOR: "1", LAUNCHER };
    const line = 'exec node "$LAUNCHER" "Build the API" --no-gate --no-splash';
    const terminal = spawn(script, ["-qec", line, "/dev/null"], { cwd: project.cwd, env });
    let shown = "";
    terminal.stdout.setEncoding("utf8").on("data", (text) => (shown += text));
    const closed = once(terminal, "close");
    const when = async (text, keys) => {
      await expect.poll(() => shown, { timeout: 60_000 }).toContain(text);
      terminal.stdin.write(keys);
    };
    try {
      await when("Decision needed: REST or GraphQL?", "plain REST");
      await when("> plain REST", "\r");
      await when("Iteration 2/200", "p");
      await when("pausing after this iteration", "");
      second.release();
      await when("Paused", "p");
      await when("Blocked: No Docker", "q");
      expect((await closed)[0]).toBe(4);
    } finally {
      terminal.kill();
    }
    expect(shown).toContain("\u0007");
    expect(shown.split("\u001b[?1049l\u001b[?25h")[1]).toContain("3 iterations");
  },
);

test.runIf(script)("in a terminal, a missing sandbox is a question", async ({ project, model }) => {
  project.remove("bwrap");
  model.queue(done());
  const env = { ...project.env, TERM: "xterm", SHELL: "/bin/sh", LAUNCHER };
  const line = 'exec node "$LAUNCHER" "Build the API" --no-gate --sandbox';
  const terminal = spawn(script, ["-qec", line, "/dev/null"], { cwd: project.cwd, env });
  terminal.stdin.write("c\n");
  const [shown, [code]] = await Promise.all([text(terminal.stdout), once(terminal, "close")]);
  expect([code, shown]).toEqual([0, expect.stringMatching(/Continue without a sandbox.*Completed\./s)]);
});
