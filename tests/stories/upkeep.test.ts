import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { writeAtomically } from "../../src/system/files.ts";
import { bash, commit, hang, write } from "../support/model/turns.ts";
import { APP, done } from "../support/scene.ts";
import { quickTest as test } from "../support/world.ts";

test("a workspace that nothing remembers is saved before it goes, a half-made one is not, and old logs are pruned", async ({
  owner,
  agent,
  ralph,
}) => {
  await owner.filesReadyIssue("Issue");
  const working = hang();
  agent.does(write("draft.ts", "\n"), working);
  const killed = ralph.start("run");
  await working.reached;
  killed.kill();
  await killed.ended;
  ralph.losesDatabase();
  const [repo] = readdirSync(join(ralph.state, "workspaces"));
  writeAtomically(join(ralph.state, "workspaces", repo, "7-half-made/tree/README.md"), "half");
  const oldLog = join(ralph.state, "logs", repo, "old.jsonl");
  writeFileSync(oldLog, "");
  utimesSync(oldLog, 0, 0);
  await ralph.runs();

  const git = (...args) =>
    execFileSync("git", ["--git-dir", join(ralph.state, "mirrors", `${repo}.git`), ...args], {
      encoding: "utf8",
    }).trim();
  const kept = git("for-each-ref", "--format=%(refname)", "refs/attempts").split("\n");
  expect(kept).toEqual([expect.stringMatching(/^refs\/attempts\/1\//)]);
  expect(git("ls-tree", "--name-only", kept[0])).toBe("README.md\ndraft.ts");
  expect(readdirSync(join(ralph.state, "workspaces", repo))).toEqual([]);
  expect([existsSync(oldLog), readdirSync(join(ralph.state, "logs", repo)).length]).toEqual([false, 1]);
});

test("commits carry the owner's name, and the owner's signing and hooks never wait for a passphrase", async ({
  owner,
  agent,
  ralph,
  home,
}) => {
  for (const name of ["gpg", "pre-commit", "pre-push"])
    writeAtomically(join(home, "hooks", name), "#!/bin/sh\nexec sleep 600\n", 0o755);
  const settings = `[user]\nname = Owner\nemail = owner@example.com\n[commit]\ngpgsign = true\n[gpg]\nprogram = ${home}/hooks/gpg\n[core]\nhooksPath = ${home}/hooks\n`;
  writeFileSync(join(home, ".gitconfig"), settings);
  await owner.filesReadyIssue("Issue");
  agent.does(commit("a.ts"), write("b.ts", "\n"), bash("git log -1 --format='%an <%ae>' > author.txt"), done());
  await ralph.runs();
  expect(await owner.file(APP, "author.txt", "ralph/1-issue")).toBe("Owner <owner@example.com>\n");
});

test("a public submodule is checked out for the agent and for verify, and stays as it was", async ({
  owner,
  agent,
  ralph,
  github,
}) => {
  const library = await owner.createsRepo("acme/library", { files: { "library.ts": "\n" } });
  await owner.pushes(APP, "main", {
    ".gitmodules": `[submodule "lib"]\npath = lib\nurl = ${github.cloneUrl(library)}\n`,
  });
  const tip = await owner.tip(library);
  await owner.filesReadyIssue("Add the submodule");
  agent.does(bash(`mkdir lib && git update-index --add --cacheinfo 160000,${tip},lib && git commit -qm Link`), done());
  await ralph.runs();
  await owner.merges((await owner.pulls(APP))[0]);

  ralph.configureRepo(APP, { setup: "test -f lib/library.ts", verify: "test -f lib/library.ts" });
  await owner.filesReadyIssue("Use it");
  agent.commits("a.ts");
  await ralph.runs();
  const [pull] = await owner.pulls(APP);
  expect(pull.body).toContain("**Verified:**");
  expect(github.git(APP, "rev-parse", `${pull.sha}:lib`)).toBe(tip);
});
