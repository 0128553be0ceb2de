import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { findSandbox } from "../../src/sandbox/find-sandbox.ts";
import { bash, together, write } from "../support/model/turns.ts";
import { done, test } from "./project.ts";

test("in bubblewrap the agent, verify and git's hooks see the checkout and not the home", async ({
  project,
  model,
}) => {
  project.useRealClaude();
  writeFileSync(join(project.home, "diary.txt"), "dear diary");
  project.write(".git/hooks/pre-commit", "#!/bin/sh\ntouch ~/from-hook\n", 0o755);
  model.queue(together(write("a.txt", "a"), bash("cat ~/diary.txt; echo >> .git/config")), done());

  const options = { sandbox: { kind: "bubblewrap" }, skipPermissions: true, verify: "! cat ~/diary.txt" };
  const { outcome } = await project.loop({ ...options, maxIterations: 1 });

  expect(outcome.kind).toBe("completed");
  expect(model.sessions[0].toolResults.at(-1).text).toMatch(/No such file[\s\S]*Read-only/);
  expect(project.git("log", "-1", "--format=%an %s")).toBe("owner Add a.txt");
  expect(existsSync(join(project.home, "from-hook"))).toBe(false);
});

test("without bubblewrap, Docker's sbx runs the agent", async ({ project, model }) => {
  project.remove("bwrap");
  const args = project.stub("sbx", 'shift 3; exec claude "$@"');
  model.queue(done());
  expect(await project.ralph("Do the work", "--sandbox", "--no-gate")).toMatchObject({ code: 0 });
  expect(args().slice(0, 4)).toEqual(["run", "claude", "--", "-p"]);
});

test("the older docker sandbox is used when asked for", async ({ project, model }) => {
  const args = project.stub("docker", '[ "$2" = version ] && exit; shift 5; exec claude "$@"');
  model.queue(done());
  const { outcome } = await project.loop({ sandbox: await findSandbox("docker", project.env) });
  expect(outcome.kind).toBe("completed");
  expect(args().slice(0, 6)).toEqual(["sandbox", "run", "--credentials", "host", "claude", "-p"]);
});

test("with no sandbox to be had, a headless loop fails before it starts", async ({ project, model }) => {
  project.remove("bwrap");
  project.stub("docker", "exit 1");
  const { code, stderr } = await project.ralph("Do the work", "--sandbox");
  expect([code, stderr, model.sessions]).toEqual([1, expect.stringMatching(/bwrap.*sbx[\s\S]*--no-sandbox/), []]);
});
