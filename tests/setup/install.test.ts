import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect } from "vitest";
import { APP } from "../support/scene.ts";
import { askClaudeForUsage, quickTest as test } from "../support/world.ts";
import { addProgram, addSystemd, consultDoctor, put, storeCredentials } from "./machine.ts";

const TIMED = ["ralph-night.timer", "ralph-poll.timer", "ralph.target"];

beforeEach(askClaudeForUsage);

test("install can be repeated and switched to the daemon, and uninstall keeps the data", async ({ scene, ralph }) => {
  const systemd = addSystemd(scene);
  storeCredentials(scene);
  await ralph.exitsWith(0, "install");
  expect([systemd.list("enabled"), systemd.list("active")]).toEqual([TIMED, TIMED]);

  ralph.configure({ schedule: { poll: "5m" } });
  await ralph.exitsWith(0, "install");
  expect(systemd.unit("ralph-poll.timer")).toContain("OnUnitInactiveSec=300s");
  expect(systemd.list("restarted")).toEqual(["ralph-poll.timer"]);

  await ralph.exitsWith(0, "install", "--daemon");
  const daemon = ["ralph-daemon.service", "ralph.target"];
  expect([systemd.list("enabled"), systemd.list("active")]).toEqual([daemon, daemon]);

  await ralph.exitsWith(0, "uninstall");
  expect([systemd.files(), systemd.list("enabled"), systemd.list("active")]).toEqual([[], [], []]);
  expect([ralph.configFile, join(ralph.state, "claude/.credentials.json")].map(existsSync)).toEqual([true, true]);
  expect((await ralph.exitsWith(0, "uninstall")).stdout).toContain("No units are installed.");
});

test("install names what only the shell has, and lingering", async ({ scene, ralph, home }) => {
  addSystemd(scene, { linger: "no" });
  ralph.configureRepo(APP, { setup_env: ["NPM_TOKEN", "PIP_TOKEN"] });
  Object.assign(ralph.env, { NPM_TOKEN: "made-up-npm", PIP_TOKEN: "made-up-pip" });
  put(join(home, ".config/ralph/env"), "PIP_TOKEN=made-up-pip\n", 0o600);

  const { stdout } = await ralph.exitsWith(1, "install");

  expect(stdout).toMatch(/warn +Lingering: off.*\n +Fix: Run: loginctl enable-linger/);
  expect(stdout).toMatch(/fail +Service's GitHub token: .*GH_TOKEN.*\n +Fix: .*token_file/);
  expect(stdout).toMatch(/fail +Service's Claude login: .*CLAUDE_CODE_OAUTH_TOKEN.*\n +Fix: Run: ralph login/);
  expect(stdout).toContain(`Add the line NPM_TOKEN=… to ${home}/.config/ralph/env`);
  expect(stdout).not.toContain("PIP_TOKEN");
});

test("a gh that hangs on a locked keyring is given up on", async ({ scene, ralph }) => {
  addSystemd(scene);
  addProgram(scene, "gh", "exec tail -f /dev/null");

  expect((await ralph.exitsWith(1, "install")).stdout).toMatch(/keyring is locked.*\n +Fix: Keep the token in a file/);
});

test("without a manager, install writes nothing, and --print still works", async ({ scene, ralph, home }) => {
  const systemd = addSystemd(scene);
  systemd.goesDown();

  expect((await ralph.exitsWith(1, "install")).stderr).toContain("ralph daemon");
  await ralph.exitsWith(0, "install", "--print", "units");

  expect(systemd.files()).toEqual([]);
  expect(readdirSync(join(home, "units"))).toHaveLength(5);
  expect(readFileSync(join(home, "units/ralph-run.service"), "utf8")).toContain(`"--config" "${ralph.configFile}"`);
});

test("a unit that the owner wrote is neither replaced nor removed", async ({ scene, ralph }) => {
  const systemd = addSystemd(scene);
  put(join(systemd.folder, "ralph.target"), "[Unit]\n");

  expect((await ralph.exitsWith(2, "install")).stderr).toContain("ralph did not write it");
  await ralph.exitsWith(0, "uninstall");

  expect([systemd.files(), systemd.unit("ralph.target")]).toEqual([["ralph.target"], "[Unit]\n"]);
});

test("doctor checks under the unit's environment, and notices what has moved since", async ({ scene, ralph }) => {
  const systemd = addSystemd(scene);
  storeCredentials(scene);
  await ralph.exitsWith(0, "install");
  const healthy = await consultDoctor(ralph, 0);
  for (const name of ["Units", "Service's command", "Service's PATH", "Lingering"])
    expect(healthy[name].status).toBe("ok");

  addProgram(scene, "just", "true", "new tools");
  addProgram(scene, "my-claude", "true", "new tools");
  ralph.configureRepo(APP, { verify: "cd web && just test", agent: { command: "my-claude" } });
  ralph.configure({ schedule: { weekdays: "20:00-06:00" } });
  const upgraded = systemd.unit("ralph-run.service").replace(process.execPath, join(scene.dir, "v20/node"));
  put(join(systemd.folder, "ralph-run.service"), upgraded);

  const again = { fix: "Run: ralph install" };
  expect(await consultDoctor(ralph, 1)).toMatchObject({
    "Service's command": { status: "fail", detail: expect.stringContaining("v20/node no longer exists"), ...again },
    "Service's PATH": { status: "fail", detail: expect.stringContaining("my-claude, just"), ...again },
    Timers: { status: "warn", ...again },
    "Claude Code": { status: "fail", detail: expect.stringContaining("my-claude is not on PATH") },
  });
});
