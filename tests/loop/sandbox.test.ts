import { existsSync, mkdirSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { parseHost } from "../../src/config/hosts.ts";
import { findSandbox } from "../../src/sandbox/find-sandbox.ts";
import { findProgram } from "../../src/system/program.ts";
import { mockHost } from "../support/mock-host.ts";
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

test("in bubblewrap a loop has the whole shell, and follows sandbox.network", async ({ project, model }) => {
  project.useRealClaude();
  const [listed, other] = [await mockHost(), await mockHost("127.0.0.2")];
  const curl = `${findProgram("curl", process.env.PATH)} -sS`;
  model.queue(bash(`for url in ${listed.url} ${other.url}; do ${curl} $url; done`), done());

  const settings = { sandbox: { network: "listed", hosts: [parseHost(listed.name)] } };
  const verify = `! ${curl} -f ${other.url}`;
  const { outcome, warnings } = await project.loop({ sandbox: { kind: "bubblewrap" }, settings, verify });

  expect(model.sessions[0].toolResults[0].text).toMatch(/^mock-answerRefused by ralph's sandbox/);
  expect([outcome.kind, other.connections]).toEqual(["completed", 0]);
  expect(warnings).toEqual([expect.stringContaining(`hosts: [${other.name}]`)]);
});

test("a checkout below ~/.claude, where every write would be denied, is refused up front", async ({
  project,
  model,
}) => {
  const moved = join(project.home, ".claude/skills");
  mkdirSync(dirname(moved));
  renameSync(project.cwd, moved);
  symlinkSync(moved, project.cwd);
  const { code, stderr } = await project.ralph("Do the work");
  expect([code, stderr, model.sessions]).toEqual([2, expect.stringMatching(/refuses every write.*--worktree/s), []]);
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
