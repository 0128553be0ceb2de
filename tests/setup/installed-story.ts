// For scripts/check-install: a new owner's first evening, with the `ralph` and the `node` in the folders given.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { person } from "../support/github/person.ts";
import { startStandIn } from "../support/github/standin.ts";
import { REAL_CLAUDE, startModel } from "../support/model/model.ts";
import { commit, report } from "../support/model/turns.ts";

const [ralphFolder, nodeFolder] = process.argv.slice(2);
const dir = realpathSync(mkdtempSync(join(tmpdir(), "ralph-installed-")));
const home = join(dir, "home");
mkdirSync(join(home, ".local/bin"), { recursive: true });
const github = await startStandIn({ dir: join(dir, "github") });
const model = await startModel();
const PATH = [join(home, ".local/bin"), ralphFolder, nodeFolder, "/usr/bin", "/bin"].join(":");
const env = { PATH, HOME: home, GH_TOKEN: "token-owner", ...model.environment() };
const run = (program: string, ...args: string[]) => promisify(execFile)(program, args, { cwd: home, env });

try {
  await run("ln", "-s", REAL_CLAUDE, join(home, ".local/bin/claude"));
  const owner = person(github, "owner");
  const repo = await owner.createsRepo("acme/app", { private: true, files: { Makefile: "test:\n\ttrue\n" } });
  await run("ralph", "init", repo, "--yes", "--api-url", github.apiUrl);
  await run("ralph", "doctor", "--deep");
  await run("ralph", "doctor", "--rehearse", repo, "--yes");
  await run("ralph", "install", "--print", join(dir, "units"));
  const issue = await owner.filesIssue(repo, "Add a greeting", { labels: ["ready"] });
  model.queue(commit("greeting.txt"), report({ outcome: "done", summary: "Added the greeting." }));
  // The second look, which `init` switches on.
  model.queue(report({ findings: [] }));

  await run("ralph", "run", "--now");

  const [pull, ...others] = await owner.pulls(repo);
  assert.deepEqual(others, []);
  assert.ok(pull?.body.includes(`Closes #${issue.number}`), "no pull request closes the issue");
  assert.equal(await owner.file(repo, "greeting.txt", pull.head), "greeting.txt\n");
  assert.deepEqual(github.problems, []);
  console.log(`ok: issue #${issue.number} became pull request #${pull.number}`);
} finally {
  await Promise.all([github.close(), model.close()]);
  rmSync(dir, { recursive: true, force: true });
}
