import { expect } from "vitest";
import { APP } from "../support/scene.ts";
import { makesSignKey } from "../support/sign-key.ts";
import { quickTest as test } from "../support/world.ts";
import { consultDoctor, converse } from "./machine.ts";

const REHEARSE = ["--rehearse", APP, "--yes"];
const OPEN_PULL = "POST /repos/{owner}/{repo}/pulls";
const stillOpen = async (owner) =>
  [...(await owner.issues(APP)), ...(await owner.pulls(APP))].map(({ number }) => number);
const failures = (checks) => Object.values(checks).filter(({ status }) => status === "fail");

test("a rehearsal plays a job that no run takes for work, and closes it", async ({ ralph, owner, github, agent }) => {
  const main = await owner.tip(APP);
  let midway: unknown;
  const look = async () => {
    midway = await ralph.plans();
  };
  github.intercept("PATCH /repos/{owner}/{repo}/pulls/{pull_number}", { kind: "before", run: look });
  github.intercept("POST /repos/{owner}/{repo}/issues", { kind: "store-then-fail" });

  const checks = await consultDoctor(ralph, 0, ...REHEARSE);

  const steps = "issue,label,push,checks,pull request,revision,comment,reaction,clean-up,branch".split(",");
  expect(Object.keys(checks).slice(-steps.length)).toEqual(steps.map((step) => `${APP} ${step}`));
  expect(checks[`${APP} branch`].detail).toContain(`${github.apiUrl}/${APP}/branches/all?query=ralph%2F0-rehearsal-1`);
  const [issues, pulls] = [await owner.issues(APP, { state: "all" }), await owner.pulls(APP, { state: "all" })];
  expect(issues).toMatchObject([{ state: "closed", labels: [] }]);
  expect(pulls).toMatchObject([{ state: "closed", draft: true, merged: false, head: "ralph/0-rehearsal-1" }]);
  expect(await owner.reactionsOn(await owner.lastCommentOn(issues[0]))).toMatchObject([{ content: "eyes" }]);
  const labelled = github.writes().flatMap(({ body }) => body?.labels ?? []);
  expect([labelled, await owner.tip(APP), agent.sessions()]).toEqual([["backlog"], main, 0]);
  expect(midway).toEqual({ queue: [], holds: [] });
  expect((await ralph.exitsWith(0, "stats", "--json")).stdout).not.toMatch(/"(opened|closed)":[1-9]/);
});

test("each refused step names its fix, and the other steps go on", async ({ scene, ralph, owner, github }) => {
  github.repo(APP).ruleset = { refs: /ralph/, rules: ["pull_request"] };
  const echo = { kind: "answer", status: 403, body: { message: "Not for token-owner" } } as const;
  github.intercept("POST /repos/{owner}/{repo}/issues/{issue_number}/labels", echo);
  github.intercept(/^GET .*\/status$/, { kind: "answer", status: 403 });
  makesSignKey(scene);

  const checks = await consultDoctor(ralph, 1, ...REHEARSE);

  expect(failures(checks)).toMatchObject([
    { name: `${APP} rules`, detail: expect.stringContaining("only through a pull request") },
    { name: `${APP} label`, fix: expect.stringContaining("write access to Issues") },
    { name: `${APP} checks`, fix: expect.stringContaining("token read access to Actions and Commit statuses") },
    { name: `${APP} revision`, detail: expect.stringContaining("GH013"), fix: expect.stringContaining("Exempt") },
  ]);
  expect([checks["Signing key"].status, checks[`${APP} signature`].status]).toEqual(["ok", "ok"]);
  expect(checks[`${APP} label`].detail).toContain("Not for [secret withheld");
  expect([checks[`${APP} reaction`].status, await stillOpen(owner)]).toEqual(["ok", []]);
});

test("Ctrl-C closes a pull request whose answer never came, and what a kill left", async ({ ralph, owner, github }) => {
  const mine = await owner.filesIssue(APP, "ralph's rehearsal");
  const interrupt = async (signal) => {
    const { reached } = github.intercept(OPEN_PULL, { kind: "hang", stored: true });
    const running = ralph.start("doctor", "--json", ...REHEARSE);
    await reached;
    running.kill(signal);
    return running.ended;
  };
  await interrupt("SIGKILL");
  expect(await stillOpen(owner)).toEqual([1, 2, 3]);

  const { code, stdout } = await interrupt("SIGINT");

  expect([code, await stillOpen(owner)]).toEqual([130, [mine.number]]);
  const { ok, checks } = JSON.parse(stdout);
  expect([ok, failures(checks)]).toEqual([false, []]);
  expect(stdout).toMatch(/delete ralph\/0-rehearsal-4.*delete ralph\/0-rehearsal-2/);
});

test("what cannot be closed is named, and a branch that was refused is not", async ({ ralph, github }) => {
  github.repo(APP).protections = [{ pattern: "ralph/*", requiresSignatures: true, isAdminEnforced: true }];
  github.intercept("PATCH /repos/{owner}/{repo}/issues/{issue_number}", { kind: "answer", status: 403 });

  const checks = await consultDoctor(ralph, 1, ...REHEARSE);

  expect(failures(checks)).toMatchObject([
    { name: `${APP} rules`, fix: expect.stringContaining("github.sign_key") },
    { name: `${APP} push`, detail: expect.stringContaining("verified signatures") },
    { name: `${APP} clean-up`, detail: expect.stringContaining(`${APP}/issues/1 is still open`) },
  ]);
  expect(checks[`${APP} branch`]).toBeUndefined();
});

test.runIf(process.platform === "linux")("without a yes, nothing is sent", async ({ scene, ralph, github }) => {
  expect((await ralph.exitsWith(2, "doctor", "--rehearse", APP)).stderr).toContain(`--rehearse ${APP} --yes`);
  expect((await ralph.exitsWith(2, "doctor", "--rehearse", "--yes")).stderr).toContain("name one");
  const { code } = await converse(scene, `doctor --rehearse ${APP}`, [["[y/N]", "\r"]]);

  expect([code, github.requests.filter(({ byPerson }) => !byPerson)]).toEqual([130, []]);
});
