import { once } from "node:events";
import { existsSync, lstatSync, readFileSync, renameSync, rmSync, statSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { parse } from "yaml";
import { APP } from "../support/scene.ts";
import { quickTest as test } from "../support/world.ts";
import { addProgram, converse, put } from "./machine.ts";

const NODE_PROJECT = { "package.json": '{"scripts":{"test":"vitest"}}', "package-lock.json": "{}" };
const LABELS = ["ready", "backlog", "needs-decision", "needs-attention"];
const read = (file: string) => readFileSync(file, "utf8");

async function startNtfy() {
  const titles: unknown[] = [];
  const server = createServer((request, response) => response.end(void titles.push(request.headers.title)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { titles, url: `http://127.0.0.1:${server.address().port}/topic` };
}

test("init --yes sets up a new owner, and a second time changes nothing", async ({ ralph, owner, github, home }) => {
  rmSync(ralph.configFile);
  await owner.createsRepo("acme/site", { files: NODE_PROJECT });
  const ntfy = await startNtfy();
  const flags = ["--yes", "--api-url", github.apiUrl, "--ntfy", ntfy.url];

  const { stdout } = await ralph.exitsWith(0, "init", "https://github.com/ACME/Site.git", ...flags);

  const [text, token] = [read(ralph.configFile), join(home, ".config/ralph/token")];
  expect(parse(text)).toEqual({
    repos: [{ name: "acme/site", setup: "npm ci", verify: "npm test" }],
    github: { api_url: github.apiUrl, token_file: token },
    sandbox: { network: "listed" },
    stack: 4,
    review: { second_look: true },
    notify: { ntfy: ntfy.url },
  });
  expect(text).toContain("# usage:\n#   night_points: 10");
  expect(parse(text.replace("  # quiet:", "  quiet:")).notify).toEqual({ ntfy: ntfy.url, quiet: "22:00-07:00" });
  expect([read(token), statSync(token).mode & 0o777]).toEqual(["token-owner\n", 0o600]);
  expect(await owner.repoLabels("acme/site")).toEqual(expect.arrayContaining(LABELS));
  expect(stdout).toContain((await owner.logIssue("acme/site")).url);
  expect(stdout).toContain("ralph login");
  expect(stdout).toContain("ralph doctor --rehearse acme/site");
  expect(ntfy.titles).toEqual(["ralph is set up"]);

  delete ralph.env.GH_TOKEN;
  await ralph.exitsWith(0, "init", "acme/site", "--yes");
  expect(read(ralph.configFile)).toBe(text);
  expect(await owner.issues("acme/site", { state: "all" })).toHaveLength(1);
});

test("init adds to a config, and keeps its comments, its link and another token", async ({ ralph, owner, home }) => {
  await owner.createsRepo("acme/site");
  const dotfile = join(home, "dotfile.yaml");
  renameSync(put(ralph.configFile, `# Mine.\n${read(ralph.configFile)}concurrency: 2 # Two.\n`), dotfile);
  symlinkSync(dotfile, ralph.configFile);
  const other = put(join(home, ".config/ralph/token"), "another-token");

  await ralph.exitsWith(0, "init", "acme/site", "--yes");

  expect(read(dotfile)).toMatch(/^# Mine\.\n.*concurrency: 2 # Two\./s);
  expect(parse(read(dotfile))).toMatchObject({
    repos: [{ name: APP }, "acme/site"],
    github: { token_file: `${other}-2` },
  });
  expect([lstatSync(ralph.configFile).isSymbolicLink(), read(other)]).toEqual([true, "another-token"]);
});

test("init writes nothing unless every repo works, or without a terminal", async ({ ralph, github, home }) => {
  rmSync(ralph.configFile);

  const { stderr } = await ralph.exitsWith(2, "init", APP, "acme/typo", "--yes", "--api-url", github.apiUrl);

  expect(stderr).toContain("acme/typo: It does not exist");
  expect((await ralph.exitsWith(2, "init", APP, "--api-url", github.apiUrl)).stderr).toContain("--yes");
  expect([ralph.configFile, join(home, ".config/ralph/token")].filter(existsSync)).toEqual([]);
  expect(github.writes()).toEqual([]);
});

test("init leaves a broken config alone, and says where it is broken", async ({ ralph }) => {
  const broken = "repos:\n\t- acme/app\n";
  put(ralph.configFile, broken);

  expect((await ralph.exitsWith(2, "init", APP, "--yes")).stderr).toContain("config.yaml:2 is not valid YAML");
  expect(read(ralph.configFile)).toBe(broken);
});

test("init does not write back a config that it could not read whole", async ({ ralph, owner, home }) => {
  await owner.createsRepo("acme/site");
  const bytes = Buffer.concat([Buffer.from("# Ren\xe9\n", "latin1"), readFileSync(ralph.configFile)]);
  put(ralph.configFile, bytes);

  const { stderr } = await ralph.exitsWith(2, "init", "acme/site", "--yes");

  expect(stderr).toContain("config.yaml:1 has a character that is not UTF-8");
  expect([readFileSync(ralph.configFile), existsSync(join(home, ".config/ralph/token"))]).toEqual([bytes, false]);
});

test("with --ssh, the repo is read with the owner's key", async ({ scene, ralph, owner, github }) => {
  const workflow = "on: push\njobs: { all: { steps: [run: go vet ./..., run: ./check] } }\n";
  await owner.createsRepo("acme/site", { files: { "go.mod": "module site\n", ".github/workflows/ci.yml": workflow } });
  const serve = `exec git upload-pack '${github.repo("acme/site").dir}'`;
  ralph.env.GIT_SSH_COMMAND = addProgram(scene, "ssh", serve);

  const { stdout } = await ralph.exitsWith(0, "init", "acme/site", "--yes", "--ssh");

  expect(stdout).toContain("its CI also runs `./check`");
  expect(parse(read(ralph.configFile))).toMatchObject({
    repos: [{ name: APP }, { verify: "go vet ./... && go test ./..." }],
    github: { git_protocol: "ssh" },
  });
  expect(github.requests.filter(({ kind }) => kind === "git")).toEqual([]);
});

const inTerminal = test.runIf(process.platform === "linux");

inTerminal("in a terminal, init takes a hidden token and edited proposals", async ({ scene, ralph, owner, github }) => {
  put(ralph.configFile, "github: { write_gap: 0 }\n");
  delete ralph.env.GH_TOKEN;
  addProgram(scene, "gh", "exit 1");
  await owner.createsRepo("acme/site", { files: NODE_PROJECT });
  const ntfy = await startNtfy();

  const { code, screen } = await converse(scene, `init --api-url ${github.apiUrl}`, [
    ["Repositories", "acme/site\r"],
    ["Paste one", "token-owner\r"],
    ["npm ci", "\r"],
    ["npm test", " -- --run\r"],
    ["ntfy app?", "yes\r"],
    ["ntfy.sh/ralph-", `\x15${ntfy.url}\r`],
    ["press Enter", "\r"],
    ["Rehearse a job in acme/site?", "y\r"],
  ]);

  expect([code, ntfy.titles.length]).toEqual([0, 1]);
  expect(screen).not.toContain("token-owner");
  expect(screen).toContain("/settings/personal-access-tokens/new?name=ralph&target_name=acme");
  expect(await owner.pulls("acme/site", { state: "all" })).toMatchObject([{ state: "closed" }]);
  expect(parse(read(ralph.configFile)).repos).toEqual([
    { name: "acme/site", setup: "npm ci", verify: "npm test -- --run" },
  ]);
});

inTerminal("a pasted token that GitHub refuses is not blamed on GH_TOKEN", async ({ scene, ralph }) => {
  delete ralph.env.GH_TOKEN;
  addProgram(scene, "gh", "exit 1");
  const { code, screen } = await converse(scene, "init", [["Paste one", "mistyped\r"]]);
  expect([code, screen]).toEqual([1, expect.stringContaining("GitHub refused the token from your answer")]);
});

for (const [name, key] of Object.entries({ "Ctrl-C": "\x03", "Ctrl-D": "\x04" }))
  inTerminal(`${name} at a question leaves everything as it was`, async ({ scene, ralph, github }) => {
    const before = read(ralph.configFile);

    const { code } = await converse(scene, "init", [
      ["Keep it in", "\r"],
      ["ntfy app?", key],
    ]);

    expect([code, read(ralph.configFile), github.writes()]).toEqual([130, before, []]);
  });
