import { beforeEach, expect } from "vitest";
import { findGit } from "../../src/git/installation.ts";
import { addProgram } from "../setup/machine.ts";
import { bash, commit, write } from "../support/model/turns.ts";
import { pullTest } from "../support/pull-world.ts";
import { APP, done } from "../support/scene.ts";
import { quickTest as test, useSandbox } from "../support/world.ts";

const POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${"a".repeat(64)}\nsize 9\n`;

/** A public library with two commits, of which `lib` on main points to the first. */
async function addSubmodule({ owner, github }) {
  const library = await owner.createsRepo("acme/library", { files: { version: "1\n" } });
  const versions = [await owner.tip(library), await owner.pushes(library, "main", { version: "2\n" })];
  const files = (sha) => ({
    ".gitmodules": `[submodule "lib"]\npath = lib\nurl = ${github.cloneUrl(library)}\n`,
    lib: { submodule: sha },
  });
  await owner.pushes(APP, "main", files(versions[0]));
  return { versions, files };
}

beforeEach(useSandbox);

pullTest("a conflict round keeps the base's submodule pointer, and a CRLF file as it is", async ({ scene, pull }) => {
  const { owner, agent, ralph, github } = scene;
  const { versions, files } = await addSubmodule(scene);
  const crlf = (text) => ({ ".gitattributes": "*.bat text\n", "run.bat": `${text}\r\n` });
  await owner.pushes(APP, "main", crlf("one"));
  await owner.pushes(APP, pull.head, { "README.md": "ours\n" }, { from: "main", force: true });
  await owner.pushes(APP, "main", { ...files(versions[1]), ...crlf("two"), "README.md": "theirs\n" });
  agent.does(write("README.md", "both\n"), bash("git add -A && git commit -q --no-edit"), done());
  await ralph.runs();
  expect((await owner.lastCommentOn(pull)).body).toContain("Resolved conflicts");
  expect(github.git(APP, "diff", "--name-only", "main", pull.head)).toBe("README.md");
});

test("a commit inside a submodule parks the issue at once, and the next attempt can mend it", async ({ scene }) => {
  const { owner, agent, ralph } = scene;
  const { versions } = await addSubmodule(scene);
  ralph.configureRepo(APP, { verify: "test -f lib/version" });
  const issue = await owner.filesReadyIssue("Issue");
  agent.does(write("lib/version", "mine\n"), bash("git -C lib commit -qam Mine && git commit -qam Bump"), done());
  await ralph.runs();
  expect(await owner.labelsOn(issue)).toEqual(["needs-attention"]);
  expect((await owner.lastCommentOn(issue)).body).toMatch(/its remote does not have[\s\S]*kept as refs\/set-aside/);

  await owner.comments(issue, "Use the library's second version.");
  agent.does(bash(`git update-index --cacheinfo 160000,${versions[1]},lib && git commit -qm Two`), done());
  await ralph.runs();
  const [pull] = await owner.pulls(APP);
  expect(pull.body).toContain("**Verified:**");
  expect(await owner.commits(APP, pull.head)).toHaveLength(3);
});

test("a leftover that a hook refuses stays out of the pull request, also after a repair", async ({ scene }) => {
  const { owner, agent, ralph, github } = scene;
  const hook = '#!/bin/sh\nif git diff --cached | grep -q "^+debugger"; then echo "no debugger"; exit 1; fi\n';
  await owner.pushes(APP, "main", { "hooks/pre-commit": hook });
  const setup = "git config core.hooksPath hooks";
  ralph.configureRepo(APP, { setup, verify: "test ! -f a.ts || test -f c.ts" });
  await owner.filesReadyIssue("Issue");
  agent.does(commit("a.ts", "\n", "feat: add a"), write("b.ts", "\n"), write("bad.ts", "debugger\n"), done());
  agent.does(commit("c.ts", "\n", "fix: add c"), done());
  await ralph.runs();
  const [pull] = await owner.pulls(APP);
  expect(github.git(APP, "log", "--reverse", "--name-only", "--format=%s", `main..${pull.head}`).split(/\n+/)).toEqual([
    ...["feat: add a", "a.ts", "chore: save work that the agent left uncommitted", "b.ts", "fix: add c", "c.ts"],
  ]);
  expect(pull.body).toMatch(
    /\*\*Verified:[\s\S]*Not committed\*\*\n- `bad.ts`: a commit hook refuses it \(no debugger\)/,
  );
});

test("a repo with tags and LFS files is worked on, and only a change to an LFS file is parked", async ({ scene }) => {
  const { owner, agent, ralph, github } = scene;
  await owner.pushes(APP, "main", { ".gitattributes": "*.psd filter=lfs\n", "a.psd": POINTER });
  github.git(APP, "tag", "v1", "main");
  ralph.configureRepo(APP, { setup: "git describe --tags", verify: "git describe --tags && grep oid a.psd" });
  await owner.filesReadyIssue("Code");
  const art = await owner.filesReadyIssue("Art");
  agent.commits("a.ts");
  agent.commits("a.psd", "pixels");
  await ralph.runs();
  expect(await owner.pulls(APP)).toMatchObject([
    { head: "ralph/1-code", body: expect.stringContaining("**Verified:") },
  ]);
  expect(await owner.labelsOn(art)).toEqual(["needs-attention"]);
  expect((await owner.lastCommentOn(art)).body).toContain("a.psd is new or changed under a Git LFS rule");
  expect((await ralph.startCheaply("doctor", "--deep").ended).stdout).toMatch(/LFS.*stay pointers/);
});

pullTest("a resolution that a hook refuses is not pushed, by its own round or the next", async ({ scene, pull }) => {
  const { owner, agent, ralph } = scene;
  const hook = '#!/bin/sh\nif grep -q TODO README.md; then echo "no TODO"; exit 1; fi\n';
  await owner.pushes(APP, "main", { "hooks/pre-commit": hook, "README.md": "theirs\n" });
  const start = await owner.pushes(APP, pull.head, { "hooks/pre-commit": hook });
  ralph.configureRepo(APP, { setup: "git config core.hooksPath hooks" });
  agent.does(write("README.md", "TODO\n"), done());
  await ralph.runs();
  expect((await owner.lastCommentOn(pull)).body).toMatch(/was not resolved[\s\S]*no TODO/);

  await owner.comments(pull, "Try again.");
  agent.replies("Done.", bash("git status"));
  await ralph.runs();
  expect([agent.sessions(), await owner.tip(APP, pull.head)]).toEqual([2, start]);
});

test("a git whose new repositories use SHA-256 still fetches, commits and pushes", async ({ scene }) => {
  const { owner, agent, ralph } = scene;
  addProgram(scene, "git", `GIT_DEFAULT_HASH=sha256 exec ${findGit(ralph.env)} "$@"`);
  await owner.filesReadyIssue("One");
  agent.commits("a.ts");
  await ralph.runs();
  expect(await owner.files(APP, "ralph/1-one")).toEqual(["README.md", "a.ts"]);
});
