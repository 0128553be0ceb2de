import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { pathsFor } from "../../src/config/paths.ts";
import { openStore } from "../../src/store/database.ts";
import { closeGate } from "../../src/usage/gate.ts";
import { quickTest, test } from "../support/world.ts";
import { addProgram, put } from "./machine.ts";

test("login gives ralph its own login, runs nothing an agent planted, and reopens the gate", async ({ scene }) => {
  const { ralph, model, home, dir, clock } = scene;
  const owners = model.storeLogin(join(home, ".claude"));
  const before = readFileSync(owners, "utf8");
  const own = join(ralph.state, "claude");
  const hook = { type: "command", command: `touch ${dir}/planted` };
  put(
    join(own, "settings.json"),
    JSON.stringify({ apiKeyHelper: hook.command, hooks: { SessionStart: [{ hooks: [hook] }] } }),
  );
  symlinkSync(owners, join(own, ".credentials.json"));
  const store = openStore(pathsFor(ralph.env), clock.now());
  closeGate(store, "subscription", { cause: "login", until: clock.now() + 3_600_000 }, clock.now());
  store.close();
  // Claude Code's way to sign in without a browser.
  ralph.env.CLAUDE_CODE_OAUTH_REFRESH_TOKEN = "sk-ant-ort01-made-up-for-tests";
  ralph.env.CLAUDE_CODE_OAUTH_SCOPES = "user:inference user:profile";

  await ralph.exitsWith(0, "login");

  expect(readFileSync(join(own, ".credentials.json"), "utf8")).toContain("sk-ant-oat01-renewed-1");
  expect([readFileSync(owners, "utf8"), existsSync(join(dir, "planted"))]).toEqual([before, false]);
  expect(JSON.parse((await ralph.exitsWith(0, "usage", "--json")).stdout).gate.open).toBe(true);
});

quickTest("a sign-in that stores nothing is a failure", async ({ scene, ralph }) => {
  ralph.configure({ agent: { command: addProgram(scene, "claude", "true") } });

  expect((await ralph.exitsWith(1, "login")).stderr).toContain("did not finish signing in");
});
