import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { confine, probeSandbox } from "../../src/sandbox/confine.ts";
import { inSandbox } from "../../src/sandbox/sandbox.ts";
import { workspacePolicy } from "../../src/workspace/repository.ts";
import { testWorld } from "../workspace/fixture.ts";
import { TOKEN, write } from "../workspace/world.ts";
import { privateNpmProject, REGISTRY_TOKEN } from "./projects.ts";

const start = ({ command, args, cwd, env }) => spawnSync(command, args, { cwd, env, encoding: "utf8" });

test.for([
  ["required", 0],
  ["off", 9],
])("with mode %s, %i of the owner's secrets can be read", async ([mode, readable]) => {
  const world = await testWorld();
  const secrets = [
    ...[".ssh/id_ed25519", ".cargo/credentials.toml", ".local/share/keyrings/login", ".claude/.credentials.json"],
    ...[".config/ralph/config.yaml", ".local/state/ralph/ralph.db", ".local/state/ralph/workspaces/2/tree/file"],
    ...[".local/bin/token", ".cache/other/file"],
  ];
  write(world.home, Object.fromEntries(secrets.map((path) => [path, "dummy-secret\n"])));
  write(world.home, { ".cargo/bin/tool": "#!/bin/sh\necho tool ran\n" }, 0o755);
  const entries = ["", ".cargo/bin", ".local", ".local/state/ralph/workspaces", ".config", ".cache"];
  const PATH = `${entries.map((path) => join(world.home, path)).join(":")}:${world.root}:/:${world.env.PATH}`;
  const variables = { PATH, GH_TOKEN: "dummy-secret", SSH_AUTH_SOCK: "dummy-secret" };
  const workspace = await world.workspace({ mode, variables, hide: [join(world.home, ".local/bin/token")] });

  const output = await world.does(workspace, `tool; env; cd; cat ${secrets.join(" ")} 2>/dev/null || true`);
  expect(output).toContain("tool ran");
  expect(output.split("dummy-secret").length - 1).toBe(readable);
});

const confineIn = (workspace, command) => confine(workspacePolicy(workspace), { ...command, cwd: workspace.tree });

test("only the checkout and what the owner added can be written, and ralph's state stays hidden inside it", async () => {
  const world = await testWorld();
  write(world.home, { ".nvm/file": "", "shared/file": "", notes: "notes", ".local/state/ralph/ralph.db": "" });
  const workspace = await world.workspace({ read: [world.home], write: [join(world.home, "shared")] });
  const script = `cat ~/notes; ls ~/.local/state/ralph; ls ..
    for dir in ~ ~/.nvm ~/shared . .. ~/.local/state/ralph/mirrors/app.git/objects; do touch "$dir/new" || true; done`;
  expect(await world.does(workspace, `(${script}) 2>/dev/null`)).toBe(
    "notesmirrors\nworkspaces\ngitconfig\nrepo.git\ntree",
  );
  expect(world.shell(world.home, "find . -name new | sort")).toBe(
    "./.local/state/ralph/workspaces/1/tree/new\n./shared/new",
  );
});

test("the command is visible through links and with its npm package, and a login file to it alone", async () => {
  const world = await testWorld();
  const script = '#!/usr/bin/env node\nfs = require("fs"); fs.writeFileSync(process.argv[2], require("sibling"));';
  write(world.home, { "tools/node_modules/agent/cli.js": script }, 0o755);
  write(world.home, { "tools/node_modules/sibling/index.js": 'module.exports = "new";', ".claude/login": "old" });
  world.shell(world.home, "mkdir links; ln -s tools current; ln -s ../current/node_modules/agent/cli.js links/agent");
  const workspace = await world.workspace();
  const login = join(world.home, ".claude/login");
  const program = confineIn(workspace, { command: join(world.home, "links/agent"), args: [login], write: [login] });
  expect(start(program)).toMatchObject({ status: 0, stderr: "" });
  expect(readFileSync(login, "utf8")).toBe("new");
  await world.does(workspace, "test ! -e ~/.claude; test ! -e ~/tools");
});

test("a link left in the cache or the checkout makes nothing else visible", async () => {
  const world = await testWorld();
  write(world.home, { "private/tool": "#!/bin/sh\necho dummy-secret\n" }, 0o755);
  const first = await world.workspace();
  await world.does(first, "ln -s ~/private ~/.cache/ms-playwright; ln -s ~/private/tool tool", {
    step: { isTrusted: true },
  });
  expect(start(confineIn(first, { command: "./tool", args: [] }))).toMatchObject({ status: 1, stdout: "" });
  write(world.home, { ".cache/ms-playwright/chromium": "" });
  expect(await world.does(await world.workspace(), "ls ~/.cache/ms-playwright; ls ~")).toBe("chromium\ngo");
});

test("an ordinary checkout can be confined, also with a HOME that is a link", async () => {
  const world = await testWorld();
  world.shell(world.root, "mv home real-home; ln -s real-home home; touch home/private");
  const script = "git log --format=%s; touch ~/.cache/kept new; test ! -e ~/private";
  const { result } = await inSandbox(world.sandboxWith(), {}, (sandbox) =>
    sandbox.wrap({ cwd: world.origin, command: "sh", args: ["-ec", script] }).then(start),
  );
  expect(result).toMatchObject({ status: 0, stdout: "Start\n" });
  expect([join(world.origin, "new"), join(world.cacheDir, "xdg/kept")].map(existsSync)).toEqual([true, true]);
});

test("with no sandbox, git still finds no credential helper and cannot use ssh", async () => {
  const world = await testWorld();
  write(world.home, { ".gitconfig": '[credential]\nhelper = "!echo username=u; echo password=dummy-secret; :"\n' });
  const script = "echo url=http://127.0.0.1 | git credential fill; git push git@127.0.0.1:app HEAD";
  const { kind, output } = await world.run(await world.workspace({ mode: "off" }), script);
  expect(kind).toBe("failed");
  expect(output).toMatch(/terminal prompts disabled\nfatal: Could not read from remote/);
});

test("a missing or blocked bubblewrap is refused with both ways out", async () => {
  const { root, env } = await testWorld(null);
  const config = { mode: "required", read: [], write: [] };
  await probeSandbox(config, env);
  await probeSandbox({ ...config, mode: "off" }, { PATH: root });
  const hint = expect.stringMatching(/install bubblewrap.*mode: "off".*AppArmor/);
  await expect(probeSandbox(config, { PATH: root })).rejects.toMatchObject({ hint });
  write(root, { bwrap: "#!/bin/sh\necho setting up uid map: Permission denied >&2\nexit 1\n" }, 0o755);
  const message = expect.stringContaining("uid map");
  await expect(probeSandbox(config, { PATH: root })).rejects.toMatchObject({ message, hint });
});

test.for([
  ["required", "aborted"],
  ["off", "aborted"],
  ["off", "passed"],
])("with mode %s, a child in its own session does not outlive a command that %s", async ([mode, kind]) => {
  const world = await testWorld();
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const child = `trap "" TERM; exec 3<>/dev/tcp/127.0.0.1/${server.address().port}; echo >up; read -r <&3`;
  const script = `mkfifo up; setsid bash -c '${child}' & read -r <up; ${kind === "passed" ? "" : "wait"}`;
  const controller = new AbortController();
  const workspace = await world.workspace({ mode });
  const result = world.run(workspace, script, { signal: controller.signal });
  const [socket] = await once(server, "connection");
  const gone = once(socket.resume(), "close");
  if (kind === "aborted") controller.abort();
  expect((await result).kind).toBe(kind);
  await gone;
});

test("a command's ending and the end of its output are reported, without secrets", async () => {
  const world = await testWorld();
  const workspace = await world.workspace();
  const script = `yes ${TOKEN} | head -20000; printf '\\033[31mthe end' >&2; exit 3`;
  const result = await world.run(workspace, script);
  expect(result).toMatchObject({
    kind: "failed",
    exitCode: 3,
    output: expect.stringMatching(/\[redacted\]\nthe end$/),
  });
  expect(result.output.length).toBeLessThanOrEqual(16_000);
  expect(readFileSync(join(world.root, "log"), "utf8").split("[redacted]\n").length).toBe(20_001);
  expect(await world.run(workspace, "tail -f /dev/null", { timeoutMs: 1 })).toMatchObject({ kind: "timeout" });
});

test("npm installs from a private registry, whose token reaches setup alone and stays out of the cache", async () => {
  const world = await testWorld();
  const { server, setup } = await privateNpmProject(world);
  onTestFinished(() => void server.close());
  const workspace = await world.workspace();
  await world.does(workspace, "npm ci", { ...setup, step: { isTrusted: true } });
  expect(await world.does(workspace, 'test ! -e ~/.npmrc; test -z "$NPM_TOKEN"; npm test')).toMatch(/42$/);
  expect(world.shell(world.cacheDir, `ls npm; grep -rl ${REGISTRY_TOKEN} . || true`)).toMatch(/^content-v2\n[^/]*$/);
});

test("a Python project runs its tests in a virtual environment", async () => {
  const world = await testWorld({ "sums.py": '"""\n>>> 6 * 7\n42\n"""\n' });
  const python = spawnSync("python3", ["-c", "import sys; print(sys.base_prefix)"], { encoding: "utf8" }).stdout.trim();
  const workspace = await world.workspace({ variables: { PATH: `${python}/bin:${world.env.PATH}` } });
  await world.does(workspace, "python3 -m venv --without-pip .venv");
  expect(await world.does(workspace, "source .venv/bin/activate; python -m doctest -v sums.py")).toContain("1 passed");
});

test("pnpm is pointed at the repo's cache, which outlasts the command, and npm is not bothered with that", async () => {
  const world = await testWorld({ "README.md": "\n" });
  const workspace = await world.workspace();
  expect(await world.does(workspace, "env; touch pnpm-lock.yaml")).not.toMatch(/^npm_config_store_dir/m);
  await world.does(workspace, 'mkdir -p "$npm_config_store_dir" && echo kept > "$npm_config_store_dir/package"');
  expect(await world.does(workspace, "cat ~/.cache/pnpm-store/package")).toContain("kept");
});
