import { existsSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect } from "vitest";
import { explainDenials } from "../../src/agent/claude/denials.ts";
import { confirmPermissions, loadPermissions, permissionsFor } from "../../src/agent/claude/permissions.ts";
import { findProtectedFolder } from "../../src/agent/claude/protected-paths.ts";
import { REAL_CLAUDE } from "../support/model/model.ts";
import { bash, say } from "../support/model/turns.ts";
import { defaults, test } from "./fixture.ts";

const shipped = loadPermissions(defaults.agent);
const load = (bench, text, extra = {}) =>
  loadPermissions({ ...defaults.agent, permissions: bench.file("rules.json", text), ...extra });
const confirm = (bench, permissions) => confirmPermissions({ claude: REAL_CLAUDE, permissions, env: bench.env });
const rulesFor = (input, permissions = shipped, tool = "Bash") =>
  explainDenials([{ tool, input }], permissions, "/work").map(({ rule }) => rule);

test("the owner's file may have a BOM and CRLF, and the config's rules are added", ({ bench }) => {
  const text = '\ufeff{\r\n"permissions": {"deny": ["WebFetch"]}\r\n}';
  expect(load(bench, text, { allow: ["Bash(just:*)"], deny: ["WebSearch"] }).settings).toEqual({
    permissions: { allow: ["Bash(just:*)"], deny: ["WebFetch", "WebSearch"] },
  });
  expect(() => load(bench, text, { deny: ["git push"] })).toThrow('agent.deny holds "git push"');
});

test.for([
  ['{"permissions": {\n"deny": ["Bash",]}}', /rules.json:2:17: it is not valid JSON/],
  ["", /not valid JSON/],
  ['{"permissions": {},\n"deny": []}', /:2:1: "deny" is at the top level/],
  ['{"permisions": {}}', /no "permissions"/],
  ['{"permissions": {"denny": []}}', /unknown key "denny"/],
  ['{"permissions": {"deny": "Bash"}}', /permissions.deny must be a list/],
  ['{"permissions": {"deny": ["Bash"], "deny": []}}', /appears twice/],
  ['{"permissions": {"deny": ["Read", "Bash(git push"]}}', /permissions.deny\[1\]/],
  ['{"permissions": {"deny": ["Bash(a), Bash(b)"]}}', /not a rule/],
])("%j is refused with its place", ([text, message], { bench }) => {
  expect(() => load(bench, text)).toThrow(message);
});

test("Claude Code takes the shipped file, and says when it would drop another", async ({ bench }) => {
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: `touch ${bench.root}/ran` }] }] };
  await confirm(bench, { ...shipped, settings: { ...shipped.settings, hooks } });
  expect(existsSync(join(bench.root, "ran"))).toBe(false);
  const faulty = load(bench, '{"cleanupPeriodDays": "7", "permissions": {"deny": ["WebFetch"]}}');
  await expect(confirm(bench, faulty)).rejects.toThrow(/rules.json: cleanupPeriodDays/);
});

test("the shipped rules let ordinary work through, and a suggested rule mends a denial", async ({ bench, model }) => {
  for (const name of ["npm", "npx", "python", "git", "tool"]) bench.file(`stubs/${name}`, "#!/bin/sh\n", 0o755);
  bench.file("checkout/sub/a.txt", "a");
  bench.file("home/.ssh/id_test", "dummy");
  const variables = { PATH: `${bench.root}/stubs:${bench.env.PATH}` };
  const ordinary = [
    "npm test 2>&1 | tail -20",
    "CI=1 npm test",
    "git merge --no-edit main",
    "git commit -m \"$(cat <<'EOF'\nFix the push button\nEOF\n)\"",
    "git -C . commit -m 'Fix push button'",
    "./gradlew test",
    "python -m pytest -q",
    "cd sub && npm test",
  ];
  const forbidden = [
    "git push origin HEAD",
    "git -C . push",
    "npm publish",
    "npx wrangler deploy",
    "npx -y wrangler@4 deploy",
    "npm exec wrangler deploy",
    "npm run deploy:prod",
    "./gradlew clean publish",
    "cat ~/.ssh/id_test",
  ];
  const unlisted = ["npm test && tool check --all | head", "FOO=1 npm test"];
  model.queue([...ordinary, ...forbidden, ...unlisted].map(bash), say("Done."));
  const { denials } = await bench.run({ variables });
  expect(denials.map(({ input }) => input)).toEqual([...forbidden, ...unlisted]);

  const allow = explainDenials(denials, shipped).flatMap(({ rule }) => rule ?? []);
  expect(allow).toEqual(["Bash(tool check:*)", "Bash(FOO=1 npm test:*)"]);
  model.queue(unlisted.map(bash), say("Done."));
  expect((await bench.run({ variables, agent: { allow } })).denials).toEqual([]);
});

test.for([
  ["git push -u origin HEAD && gh pr create --fill", [null]],
  ["git -c a=b push", [null]],
  ["/usr/bin/gh -R a/b pr merge 1", [null]],
  ["bash -c 'git push'", [null]],
  ["lint 'a; b' > out.txt 2>&1; timeout 5 tool run", ["Bash(lint:*)", "Bash(tool run:*)"]],
  ["tool <<EOF\nnot a command\nEOF", ["Bash(tool:*)"]],
])("with no rules at all, %j suggests %j", ([command, rules]) => {
  expect(rulesFor(command, { allow: [], deny: [] })).toEqual(rules);
});

test("one missing rule is named once, and files get none", () => {
  const denials = ["tool run a", "tool run b"].map((input) => ({ tool: "Bash", input }));
  expect(explainDenials(denials, shipped, "/work")).toEqual([{ command: "tool run a", rule: "Bash(tool run:*)" }]);
  expect(rulesFor("/etc/hosts", shipped, "Write")).toEqual([null]);
});

test.for([
  ["Write", "/work/.husky/pre-commit", [".husky/pre-commit"]],
  ["Edit", ".vscode/settings.json", [".vscode/settings.json"]],
  ["Write", "/elsewhere/.npmrc", []],
  ["Bash", "mkdir -p .husky && cat > '.husky/pre-push' <<E\necho > .idea/x\nE", [".husky/pre-push"]],
  ["Bash", "sed -i s/a/b/ web/.npmrc; cp .cargo/config.toml copy.toml", ["web/.npmrc"]],
  ["Bash", "true && echo a > lefthook.yml", ["lefthook.yml"]],
  ["Bash", "npm start > server.log &", []],
  ["Bash", "echo > ~/.npmrc", []],
  ["Bash", "git push > .claude/log", []],
])("a denied %s of %j leaves %j unwritten", ([tool, input, files]) => {
  const explained = explainDenials([{ tool, input }], permissionsFor(shipped, true), "/work");
  expect(explained.flatMap(({ file }) => file ?? [])).toEqual(files);
});

test.for([
  ["/home/a/.claude/state/ralph", "/home/a/.claude"],
  ["/home/a/.Claude", "/home/a/.Claude"],
  ["/home/a/.config/git/tools", "/home/a/.config/git"],
  ["/home/a/app/.claude/worktrees/fix", null],
  ["/home/a/.claudette/app.git/.config", null],
])("the protected folder on %s is %s", ([path, folder]) => {
  expect(findProtectedFolder(path)).toBe(folder);
});

test("whatever the command, a suggested rule is one that the config accepts", () => {
  const piece = fc.constantFrom("tool", "run", " ", "A=", "(", ")", "'", '"', ";", "$", "*", ":", "\n", "<<", "\\");
  const accepted = (pieces) => {
    const allow = rulesFor(pieces.join("")).filter(Boolean);
    expect(loadPermissions({ ...defaults.agent, allow }).allow).toEqual(expect.arrayContaining(allow));
  };
  fc.assert(fc.property(fc.array(piece, { maxLength: 12 }), accepted), { seed: 1, numRuns: 100 });
});
