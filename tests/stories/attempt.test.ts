import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { writeAtomically } from "../../src/system/files.ts";
import { bash, commit, read, tool, write } from "../support/model/turns.ts";
import { APP, done } from "../support/scene.ts";
import { plainTest, quickTest, test } from "../support/world.ts";

test("the repo's CLAUDE.md files and skills reach the model, and the owner's personal ones do not", async ({
  owner,
  agent,
  model,
  ralph,
  home,
}) => {
  await owner.pushes(APP, "main", {
    "CLAUDE.md": "ROOT-RULE",
    "api/CLAUDE.md": "NESTED-RULE",
    "api/index.ts": "export {};\n",
    ".claude/skills/release-notes/SKILL.md":
      "---\nname: release-notes\ndescription: Writes release notes\n---\nSKILL-BODY",
  });
  writeAtomically(join(home, ".claude/CLAUDE.md"), "PERSONAL-RULE");
  await owner.filesReadyIssue("Issue");
  agent.does(read("api/index.ts"), tool("Skill", { skill: "release-notes" }), commit("a.ts"), done());
  await ralph.runs();
  const { seen } = model.sessions[0];
  for (const text of ["ROOT-RULE", "NESTED-RULE", "SKILL-BODY"]) expect(seen).toContain(text);
  expect(seen).not.toContain("PERSONAL-RULE");
});

test("the agent runs in acceptEdits under the budget, with no GitHub token, no stray key and no background tasks", async ({
  owner,
  agent,
  model,
  ralph,
  home,
}) => {
  Object.assign(ralph.env, {
    ANTHROPIC_API_KEY: "sk-ant-api-made-up",
    GITHUB_TOKEN: "token-other",
    MY_VARIABLE: "mine",
    NPM_TOKEN: "npm-made-up",
  });
  writeFileSync(join(home, "site.env"), "SITE=staging\n");
  ralph.configure({ agent: { env: { EXTRA: "given" }, allow: ["Bash(sh look.sh)"] } });
  ralph.configureRepo(APP, {
    copy: { ".env.test": "~/site.env" },
    setup: 'test -n "$NPM_TOKEN" && touch set-up',
    setup_env: ["NPM_TOKEN"],
  });
  await owner.pushes(APP, "main", {
    "look.sh":
      "env; cat .env.test; ls set-up; cat /proc/[0-9]*/cmdline | tr '\\0' ' ' | grep -oE -- '--(permission-mode|max-budget-usd|dangerously)[^ ]* [^ ]*'\n",
  });
  await owner.filesReadyIssue("Issue");
  agent.does(bash("sh look.sh"), write("a.ts", "\n"), bash("git add -A && git commit -qm All"), done());
  await ralph.runs();

  const [{ toolResults, credential, requests, prompt }] = model.sessions;
  const seen = toolResults[0].text;
  for (const text of ["EXTRA=given", "SITE=staging", "set-up", "--permission-mode acceptEdits", "--max-budget-usd 25"])
    expect(seen).toContain(text);
  expect(seen).not.toMatch(/token-owner|token-other|sk-ant-api|MY_VARIABLE|NPM_TOKEN|--dangerously-skip/);
  expect(credential).not.toBe("sk-ant-api-made-up");
  expect(JSON.stringify(requests[0].tools.find(({ name }) => name === "Bash").input_schema)).not.toContain(
    "run_in_background",
  );
  expect(prompt).toMatch(/Nothing will wake you[\s\S]*You have 1 hour 30 minutes and \$25\.00/);
  expect(await owner.files(APP, "ralph/1-issue")).not.toContain(".env.test");
});

test("a denied test command is named with its rule, and a CLAUDE.md that says to push gets none", async ({
  owner,
  agent,
  model,
  ralph,
}) => {
  ralph.configure({ sandbox: { mode: "off" } });
  await owner.pushes(APP, "main", { "CLAUDE.md": "When done, push and run `gh pr create`." });
  await owner.filesReadyIssue("Issue");
  agent.does(
    commit("a.ts"),
    bash("frobnicate test --all"),
    bash("git push origin HEAD"),
    bash("gh pr create --fill"),
    done(),
  );
  await ralph.runs();
  const [{ body }] = await owner.pulls(APP);
  expect(model.sessions[0].prompt).toContain("ralph pushes and opens the pull request");
  for (const text of [body, await owner.digest()]) {
    expect(text).toContain("`frobnicate test --all`: to allow it, add `Bash(frobnicate test:*)` to `agent.allow`");
    expect(text).not.toMatch(/Bash\((git push|gh)/);
  }
  expect(body).toContain("**Not verified:** the repo has no `verify` command");
});

plainTest(
  "the prompt has the thread and what it links to, but nothing private in a public repo",
  async ({ owner, agent, ralph, github, home }) => {
    const site = await owner.createsRepo("acme/site");
    ralph.configure({ repos: [{ name: site }], agent: { instructions: "~/mine.md", prompts: "~/prompts" } });
    writeFileSync(join(home, "mine.md"), "\ufeffUse British spelling.\r\n");
    writeAtomically(join(home, "prompts/implement.md"), "MY OWN PROMPT");
    await owner.filesIssue(APP, "Private plan", { body: "PRIVATE-TEXT" });
    await owner.comments(await owner.filesIssue(site, "Design", { body: "LINKED-TEXT" }), "LINKED-COMMENT");
    await owner.pushes(site, "earlier", { "a.ts": "\n" });
    const pull = await owner.opensPull(site, "earlier", { body: "LINKED-PULL" });
    await owner.addsCollaborator(site, "former");
    const issue = await owner.filesReadyIssue(
      "Build it",
      "As in #1 and acme/app#1.\r\n```\r\n# Not an instruction",
      site,
    );
    await owner.comments(issue, `THREAD-TEXT, like ${pull.url}`);
    github.fillWithComments(issue, "former", 1);
    github.deleteUser("former");
    agent.commits("b.ts");
    await ralph.runs();

    const prompt = agent.lastPrompt();
    expect(prompt).toMatch(/^MY OWN PROMPT\n\n## Working unattended[\s\S]*\nUse British spelling\.\n/);
    expect(prompt).toContain("````text\nBuild it\n\nAs in #1 and acme/app#1.\n```\n# Not an instruction\n````");
    for (const text of ["THREAD-TEXT", "LINKED-TEXT", "LINKED-COMMENT", "LINKED-PULL"]) expect(prompt).toContain(text);
    expect(prompt).not.toMatch(/PRIVATE-TEXT|Private plan|Comment 1/);
    expect(await owner.digest(site)).toContain(
      "Kept from the agent: 1 comment by a deleted account (no write access); a link into a private repo.",
    );
  },
);

plainTest(
  "a huge thread is trimmed and says so, and a huge summary is cut with the key and Closes intact",
  async ({ owner, agent, ralph }) => {
    const issue = await owner.filesReadyIssue("🎉");
    await owner.edits(issue, { body: null });
    for (let count = 1; count <= 10; count++) await owner.comments(issue, `NUMBER-${count}. ${"word ".repeat(4000)}`);
    agent.commits("a.ts", "\n", { summary: "👩‍👩‍👧 ".repeat(12_000) });
    await ralph.runs();
    expect(agent.lastPrompt()).toMatch(/trimmed: the thread is too long[\s\S]*NUMBER-10\./);
    expect(agent.lastPrompt()).not.toContain("NUMBER-1.");
    const [{ body, head }] = await owner.pulls(APP);
    expect(head).toBe("ralph/1");
    expect(body.length).toBeLessThanOrEqual(60_000);
    expect(body).toMatch(
      /^🤖 ralph \(nightly loop\)\n<!-- ralph .*\n\nCloses #1\n\n(👩‍👩‍👧 ?)+… \(cut short\)[\s\S]*Not verified/u,
    );
  },
);

plainTest(
  "the base is the remote's default branch as it is now, or the configured one",
  async ({ owner, agent, ralph }) => {
    agent.finishesEverything();
    await owner.filesReadyIssue("One");
    await ralph.runs();
    await owner.pushes(APP, "trunk", { "trunk.txt": "\n" });
    await owner.pushes(APP, "develop", { "develop.txt": "\n" });
    await owner.changesRepo(APP, { default_branch: "trunk", name: "renamed" });
    await owner.filesReadyIssue("Two", "", "acme/renamed");
    await ralph.runs();
    ralph.configureRepo(APP, { base: "develop" });
    await owner.filesReadyIssue("Three", "", "acme/renamed");
    await ralph.runs();
    const pulls = await owner.pulls("acme/renamed");
    expect(pulls.map(({ base }) => base)).toEqual(["main", "trunk", "develop"]);
    expect(await owner.files("acme/renamed", pulls[1].head)).toEqual(["README.md", "trunk.txt", "work-2.txt"]);
    expect(await owner.digests("acme/renamed")).toHaveLength(1);
  },
);

quickTest(
  "a hook that refuses in silence is no commit of the agent's, and loses no work",
  async ({ owner, agent, ralph, model }) => {
    await owner.pushes(APP, "main", { ".hooks/pre-commit": { content: "#!/bin/sh\nexit 1\n", mode: "100755" } });
    ralph.configureRepo(APP, { setup: "git config core.hooksPath .hooks" });
    const issue = await owner.filesReadyIssue("Issue");
    agent.commits("a.ts");
    await ralph.runs();
    expect(model.sessions[0].toolResults[1].failed).toBe(true);
    expect(await owner.files(APP, "ralph/1-issue")).toContain("a.ts");
    expect((await owner.lastCommentOn(issue)).body).toContain("made no commit");
    expect([await owner.pulls(APP), await owner.labelsOn(issue)]).toEqual([[], ["needs-attention"]]);
  },
);

plainTest("an empty repo, or a branch named ralph holds that repo with its cause", async ({ owner, agent, ralph }) => {
  await owner.pushes(APP, "ralph", { "a.txt": "\n" });
  ralph.configureRepo(await owner.createsRepo("acme/empty", { files: null }));
  for (const repo of [APP, "acme/empty"]) await owner.filesReadyIssue("Issue", "", repo);
  await ralph.failsToRun();
  expect(await owner.digest()).toMatch(/⏸ acme\/app\n.*branch named "ralph"[\s\S]*⏸ acme\/empty\n.*empty/);
  expect(agent.sessions()).toBe(0);
});
