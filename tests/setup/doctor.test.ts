import { readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect } from "vitest";
import { APP } from "../support/scene.ts";
import { askClaudeForUsage, quickTest, test } from "../support/world.ts";
import { consultDoctor, put, storeCredentials } from "./machine.ts";

const saying = (status: string, text: string) => ({ status, detail: expect.stringContaining(text) });

beforeEach(askClaudeForUsage);

test("a sound set-up passes, with nothing written and no model called", async ({ scene, ralph, owner, github }) => {
  storeCredentials(scene);
  put(join(scene.home, ".gitconfig"), "[user]\nname = Owner\nemail = owner@example.com\n");
  ralph.configureRepo(APP, { setup: "touch built", verify: "test -f built -a ! -e ~/.gitconfig" });
  ralph.configure({ notify: { command: "true" } });
  await owner.comments(await owner.filesReadyIssue("Add a page"), "Soon, please.");
  await owner.pushes(APP, "feature", { "a.txt": "a" });
  await owner.opensPull(APP, "feature");
  utimesSync(join(put(join(ralph.state, "scratch-abandoned/file"), ""), ".."), 0, 0);

  const checks = await consultDoctor(ralph, 0, "--deep");

  expect(Object.values(checks).filter(({ status }) => status !== "ok")).toMatchObject([
    { name: "Units" },
    { name: "Network", fix: expect.stringContaining("network: listed") },
    { name: "Limits", detail: expect.stringMatching(/no limit.*no systemd user manager/) },
  ]);
  expect(checks).toMatchObject({
    "Claude login": saying("ok", "ralph's own"),
    Usage: saying("ok", "week 20%, 5 hours 10%"),
    "Extra usage": saying("ok", "switched off"),
    "git identity": saying("ok", "owner@example.com"),
    [APP]: saying("ok", "owner can fetch and push"),
    [`${APP} queries`]: saying("ok", "20 kinds"),
    [`${APP} workspace`]: saying("ok", "`touch built` passes"),
  });
  expect(github.writes()).toEqual([]);
  expect([scene.model.sessions.length, scene.model.counts.probes]).toEqual([0, 0]);
  expect(readdirSync(ralph.state)).toEqual(["claude"]);
});

quickTest("each failure comes with its fix, and hides no other", async ({ scene, ralph, owner, github, model }) => {
  storeCredentials(scene);
  model.usage.extraUsage = true;
  await owner.createsRepo("acme/empty", { files: null });
  await owner.createsRepo("acme/limited");
  await scene.stranger.createsRepo("theirs");
  for (const name of ["acme/empty", "acme/limited", "acme/typo", "stranger/theirs"]) ralph.configureRepo(name);
  ralph.configureRepo(APP, { verify: "echo 2 tests failed; exit 3" });
  const refuse = { kind: "answer", status: 403 } as const;
  github.intercept(({ route, path }) => route === "git push refs" && path.includes("limited"), refuse);
  github.intercept(/limited\/collaborators/, refuse);

  const checks = await consultDoctor(ralph, 1, "--deep");

  expect(checks).toMatchObject({
    "Extra usage": saying("warn", "switched on"),
    "git identity": saying("warn", "noreply"),
    [`${APP} workspace`]: saying("fail", "(exit code 3).\n2 tests failed"),
    "acme/empty": saying("fail", "empty"),
    "acme/empty queries": { status: "ok" },
    "acme/limited": { ...saying("fail", "did not accept the token"), fix: expect.stringContaining("write access") },
    "acme/limited queries": saying("fail", "who may steer: GitHub answered 403"),
    "acme/typo": saying("fail", "does not exist"),
    "stranger/theirs": saying("fail", "owner cannot push"),
  });
  expect(Object.values(checks).filter(({ status, fix }) => status !== "ok" && !fix)).toEqual([]);
});

quickTest("a refused login and a revoked token are both told, without the token", async ({ ralph, github, model }) => {
  model.loggedIn = false;
  github.token("owner").revoked = true;

  const { stdout } = await ralph.exitsWith(1, "doctor");

  expect(stdout).toMatch(/^fail +Claude login: .*\n +Fix: Run: ralph login$/m);
  expect(stdout).toMatch(/^fail +GitHub token: GitHub refused the token from GH_TOKEN/m);
  expect(stdout).not.toContain("token-owner");
});

quickTest("with a broken config, the machine is still checked", async ({ ralph, scene }) => {
  put(ralph.configFile, "repos: acme/app\nusage:\n  week_precent: 70\n");
  ralph.env.PATH = `${join(put(join(scene.dir, "old/claude"), "#!/bin/sh\necho 2.0.1", 0o755), "..")}:${ralph.env.PATH}`;

  expect(await consultDoctor(ralph, 2)).toMatchObject({
    Config: { ...saying("fail", "config.yaml:3"), fix: "Did you mean week_percent?" },
    git: { status: "ok" },
    "Claude Code": saying("fail", "too old"),
  });
});

quickTest("doctor warns when alerts are off, or are not getting through", async ({ ralph, owner, agent }) => {
  expect((await consultDoctor(ralph, 0)).Alerts).toMatchObject({
    status: "warn",
    fix: expect.stringContaining("--ntfy"),
  });

  ralph.configure({ notify: { command: "exit 3" } });
  await owner.filesReadyIssue("Pick a colour");
  agent.asks("Red or blue?", { recommending: "Blue" });
  await ralph.runs();

  expect((await consultDoctor(ralph, 0)).Alerts.detail).toMatch(/notify.command failed.*unsent.*exit code 3/);
});
