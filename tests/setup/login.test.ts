import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect } from "vitest";
import { pathsFor } from "../../src/config/paths.ts";
import { openStore } from "../../src/store/database.ts";
import { closeGate } from "../../src/usage/gate.ts";
import { startPhone } from "../support/phone.ts";
import { askClaudeForUsage, quickTest, test } from "../support/world.ts";
import { addProgram, consultDoctor, put, storeCredentials } from "./machine.ts";

beforeEach(askClaudeForUsage);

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

test("a login's last week is told once, and after its end the owner's own is not used", async ({ scene }) => {
  const { ralph, model, owner, home, clock } = scene;
  const phone = await startPhone();
  const status = async () => (await ralph.exitsWith(0, "status")).stdout;
  storeCredentials(scene);
  ralph.configure({ notify: { webhook: phone.url, quiet: "never" } });
  model.storeLogin(join(home, ".claude"));
  const endsAt = clock.now() + 6 * 86_400_000;
  for (const drift of [0, 700]) {
    model.storeLogin(join(ralph.state, "claude"), { endsAt: endsAt + drift });
    await ralph.runs();
  }
  expect(phone.alerts()).toMatchObject([{ body: expect.stringMatching(/within 6 days.*ralph login/) }]);
  expect(await status()).toMatch(/within 6 days.*ralph login/);
  expect((await consultDoctor(ralph, 0))["Claude login"]).toMatchObject({ status: "warn", fix: "Run: ralph login" });

  model.loggedIn = false;
  expect((await consultDoctor(ralph, 1))["Claude login"].detail).toBe("ralph's own has expired.");
  // The owner's own login would work now.
  model.loggedIn = true;
  await owner.filesReadyIssue("One");
  expect((await ralph.failsToRun()).stdout).toMatch(/login is missing or has expired.*ralph login/);
  expect([model.sessions.length, phone.alerts().length]).toEqual([0, 2]);

  ralph.env.CLAUDE_CODE_OAUTH_REFRESH_TOKEN = "sk-ant-ort01-made-up-for-tests";
  ralph.env.CLAUDE_CODE_OAUTH_SCOPES = "user:inference user:profile";
  await ralph.exitsWith(0, "login");
  expect(await status()).not.toContain("To sign in again");
});
