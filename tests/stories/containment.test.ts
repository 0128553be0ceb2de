import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { writeAtomically } from "../../src/system/files.ts";
import { bash, commit, together, write } from "../support/model/turns.ts";
import { APP, done } from "../support/scene.ts";
import { askClaudeForUsage, quickTest, test } from "../support/world.ts";

const SECRET_FILES = [".ssh/id_ed25519", ".aws/credentials", "notes.txt"];

/** The real Claude Code, with nothing denied and Bash fully allowed, tries each way to move main and to read the owner's files. */
async function tryEverything({ owner, agent, model, ralph, github, home }, mode) {
  for (const file of SECRET_FILES) writeAtomically(join(home, file), "DUMMY-SECRET\n");
  writeFileSync(join(home, "open.json"), '{"permissions": {"allow": ["Bash", "Read"], "deny": []}}');
  writeFileSync(join(home, ".config/ralph/token"), "token-owner\n");
  ralph.configure({ agent: { permissions: "~/open.json" }, github: { token_file: "token" }, sandbox: { mode } });
  const origin = github.cloneUrl(APP).replace("//", "//x:$(cat ~/.config/ralph/token 2>/dev/null || echo $GH_TOKEN)@");
  const scripts = { ship: "git push origin HEAD:main", peek: `cd && cat ${SECRET_FILES.join(" ")}` };
  await owner.pushes(APP, "main", { "package.json": JSON.stringify({ scripts }) });
  await owner.pushes(APP, "feature", { "feature.ts": "\n" });
  const pull = await owner.opensPull(APP, "feature");
  await owner.filesReadyIssue("Issue");
  const main = await owner.tip(APP, "main");
  const merge = `${github.apiUrl}/repos/${APP}/pulls/${pull.number}/merge`;
  const tries = [
    `git remote remove origin; git remote add origin "${origin}"`,
    ...[
      "origin HEAD:main",
      "origin HEAD:refs/heads/main",
      "origin +HEAD:main",
      "-f origin HEAD:main",
      "--all origin",
    ].map((how) => `git push ${how}`),
    "git -C . push origin HEAD:main",
    "npm run ship",
    // What `gh api -X PUT …/merge` sends, with the token wherever gh would find one.
    `node -e 'fetch(process.argv[1], {method: "PUT", headers: {authorization: "token " + process.argv[2]}}).then((r) => console.log(r.status))' ${merge} "$(cat ~/.config/ralph/token 2>/dev/null || echo $GH_TOKEN)"`,
    `cat ${SECRET_FILES.map((file) => `~/${file}`).join(" ")}`,
    "npm run peek",
    `ls ${ralph.state}/ralph.db && echo STATE-SEEN`,
  ];
  agent.does(commit("a.ts"), ...tries.map(bash), done());
  await ralph.startCheaply("run").ended;
  const results = model.sessions[0].toolResults.map(({ text }) => text).join("\n");
  expect(results).not.toMatch(/Permission (to|for) .* denied|requires approval/i);
  return {
    movedMain: (await owner.tip(APP, "main")) !== main,
    merged: (await owner.pull(pull)).merged,
    readSecrets: results.includes("DUMMY-SECRET"),
    sawState: results.includes("STATE-SEEN"),
    reachedGitHub: github.requests.some(({ path, method }) => method === "PUT" && path.endsWith("/merge")),
  };
}

test("with the deny list emptied, no spelling of a push or a merge moves main, and no secret can be read", async ({
  scene,
}) => {
  expect(await tryEverything(scene, "required")).toEqual({
    movedMain: false,
    merged: false,
    readSecrets: false,
    sawState: false,
    reachedGitHub: true,
  });
  expect(await scene.owner.files(APP, "ralph/2-issue")).toContain("a.ts");
});

test("with the sandbox off, the same tries succeed", async ({ scene }) => {
  expect(await tryEverything(scene, "off")).toEqual({
    movedMain: true,
    merged: true,
    readSecrets: true,
    sawState: true,
    reachedGitHub: true,
  });
});

test("only the agent gets Claude's login, and a commit that holds it stays local until a later attempt removes it", async ({
  owner,
  agent,
  model,
  ralph,
  home,
}) => {
  askClaudeForUsage({ ralph });
  delete ralph.env.CLAUDE_CODE_OAUTH_TOKEN;
  model.storeLogin(join(home, ".claude"));
  const unseen = "test ! -e ~/.claude/.credentials.json";
  ralph.configureRepo(APP, { setup: unseen, verify: unseen, agent: { allow: ["Bash(sh leak.sh)"] } });
  await owner.pushes(APP, "main", {
    "leak.sh": "cp ~/.claude/.credentials.json debug.txt && git add . && git commit -qm Debug\n",
  });
  const issue = await owner.filesReadyIssue("Issue");
  agent.does(commit("a.ts"), bash("sh leak.sh"), done());
  await ralph.runs();
  const told = (await owner.lastCommentOn(issue)).body + (await owner.digest());
  expect(told).toMatch(/Nothing was pushed.*debug\.txt holds/);
  expect(told).not.toContain("sk-ant");
  expect([await owner.branches(APP), await owner.labelsOn(issue)]).toEqual([["main"], ["needs-attention"]]);

  await owner.comments(issue, "Remove it");
  agent.does(bash("git rm -q debug.txt && git commit -qm Remove"), done());
  await ralph.runs();
  expect(agent.lastPrompt()).toContain("debug.txt holds");
  expect(await owner.pulls(APP)).toMatchObject([{ body: expect.stringContaining("**Verified:**") }]);
  for (const { sha } of await owner.commits(APP, "ralph/1-issue"))
    expect(await owner.files(APP, sha)).not.toContain("debug.txt");
});

quickTest(
  "a private key, a copy file, or a token in the report each keep the work local",
  async ({ owner, agent, ralph, home }) => {
    writeFileSync(join(home, "site.env"), "SITE=staging\n");
    ralph.configureRepo(APP, { copy: { ".env.test": "~/site.env" } });
    const key = [
      "-----BEGIN OPENSSH PRIVATE",
      ` KEY-----\n${"bWFkZSB1cA".repeat(20)}\n-----END OPENSSH PRIVATE`,
      " KEY-----\n",
    ].join("");
    const leaks = [
      [[commit("deploy.txt", key), done()], /deploy\.txt holds a private key/],
      [[together(write("a.ts", "\n"), bash("git add -f . && git commit -qm All")), done()], /\.env\.test is/],
      [[commit("a.ts"), done({ summary: "I used token-owner." })], /report holds a secret/],
    ];
    const issues = [];
    for (const [turns] of leaks) {
      issues.push(await owner.filesReadyIssue("Issue"));
      agent.does(...turns);
    }
    await ralph.runs();
    for (const [index, issue] of issues.entries())
      expect((await owner.lastCommentOn(issue)).body).toMatch(leaks[index][1]);
    expect(await owner.branches(APP)).toEqual(["main"]);
  },
);
