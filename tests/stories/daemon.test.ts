import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { commit, hang } from "../support/model/turns.ts";
import { eventually, startPhone } from "../support/phone.ts";
import { APP } from "../support/scene.ts";
import { quickTest as test } from "../support/world.ts";

function startDaemon(ralph) {
  ralph.configure({ schedule: { daemon_poll: "1s" } });
  const daemon = ralph.start("daemon");
  const says = (text) => eventually(() => expect(daemon.output.stderr).toContain(text));
  return { ...daemon, says };
}

test("the daemon takes up a changed config, keeps the last good one, and outlives a stop", async ({
  owner,
  agent,
  ralph,
}) => {
  const phone = await startPhone();
  ralph.configure({ notify: { webhook: phone.url } });
  await owner.createsRepo("acme/site", { private: true });
  const daemon = startDaemon(ralph);
  await daemon.says("nothing left to do");
  ralph.configureRepo("acme/site");
  await daemon.says("Loaded the changed config");
  ralph.configure({ usage: { week_percent: 700 } });
  await daemon.says("Keeping the last good config. usage.week_percent");

  const busy = hang();
  agent.does(commit("first.ts"), busy);
  const issue = await owner.filesReadyIssue("Export a bundle", "", "acme/site");
  await busy.reached;
  await ralph.exitsWith(0, "stop");
  await daemon.says("ralph is paused");
  agent.commits("second.ts");
  await ralph.exitsWith(0, "resume");
  await daemon.says("✅ acme/site#1");
  expect(await owner.labelsOn(issue)).toEqual([]);
  expect(phone.alerts().filter(({ title }) => title.includes("last good config"))).toHaveLength(1);

  await daemon.says("to stay under a fifth of GitHub's hourly rate limit");
  expect(JSON.parse((await ralph.exitsWith(0, "status", "--json")).stdout).daemon).toMatchObject({
    stretched: true,
    config_error: expect.stringContaining("week_percent"),
  });
  daemon.kill("SIGTERM");
  expect(await daemon.ended).toMatchObject({ code: 130 });
});

test("the daemon waits out a missing network and a lost token, and blames no issue", async ({
  owner,
  agent,
  ralph,
  github,
  dir,
}) => {
  const phone = await startPhone();
  const [bin, token] = [join(dir, "bin"), join(dir, "token")];
  mkdirSync(bin);
  writeFileSync(join(bin, "gh"), `#!/bin/sh\necho >> ${dir}/asked; cat ${token}`, { mode: 0o755 });
  writeFileSync(token, "an-expired-token");
  Object.assign(ralph.env, { PATH: `${bin}:${ralph.env.PATH}`, GH_TOKEN: "" });
  ralph.configure({ notify: { webhook: phone.url } });
  const issue = await owner.filesReadyIssue("Export a bundle");
  agent.commits("bundle.ts");
  const outage = github.intercept(() => true, { kind: "reset" }, { times: Infinity });
  const daemon = startDaemon(ralph);
  await daemon.says("Check the network");
  expect(phone.alerts()).toEqual([]);

  outage.remove();
  await daemon.says("GitHub refused the token");
  writeFileSync(token, "token-owner");
  await daemon.says("✅ acme/app#1");
  expect(await owner.commentsOn(issue)).toEqual([]);
  expect(await owner.pulls(APP)).toHaveLength(1);

  const asked = readFileSync(join(dir, "asked"), "utf8");
  await github.intercept({ kind: "graphql" }, { kind: "primary-limit", seconds: 3000 }).reached;
  await daemon.says("rate limit is used up");
  const sent = github.requests.length;
  expect(readFileSync(join(dir, "asked"), "utf8")).toBe(asked);
  // Between polls the lock is free, and another run finds the same limit on record.
  await eventually(async () => expect((await ralph.runs()).stdout).toContain("rate limit is used up"));
  expect(github.requests).toHaveLength(sent);
  expect(daemon.child.exitCode).toBe(null);
});

test("a daemon with a wrong config does not start", async ({ ralph }) => {
  ralph.configure({ repos: [] });
  expect((await ralph.exitsWith(2, "daemon")).stderr).toContain("lists no repos");
});
