import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { openSqlite } from "../../src/system/sqlite.ts";
import { commit, hang } from "../support/model/turns.ts";
import { eventually, startPhone } from "../support/phone.ts";
import { restoreRecording } from "../support/recording/recording.ts";
import { readJson, SHOP } from "../support/recording/shared.ts";
import { done } from "../support/scene.ts";
import { quickTest as test } from "../support/world.ts";

const ROOT = join(import.meta.dirname, "../..");

/** Has the story run a copy of ralph. Returns a function that changes the copy's source. */
function installCopy({ ralph, dir }) {
  const copy = join(dir, "installed");
  for (const name of ["package.json", "bin", "src", "prompts", "settings"])
    cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));
  ralph.launch.launcher = join(copy, "bin/ralph.js");
  ralph.env.XDG_CACHE_HOME = join(dir, "cache");
  const file = join(copy, "src/run/daemon/daemon.ts");
  const source = readFileSync(file, "utf8");
  return (greeting: string) => writeFileSync(file, source.replace("`Watching", greeting));
}

test("an upgraded daemon restarts between jobs, each time, but not into code that is broken", async ({ scene }) => {
  const { owner, agent, ralph } = scene;
  const upgrade = installCopy(scene);
  ralph.configure({ schedule: { daemon_poll: "1s" } });
  await owner.filesReadyIssue("One");
  await owner.filesReadyIssue("Two");
  const busy = hang();
  agent.does(commit("one.ts"), busy, done());
  agent.commits("two.ts");
  const daemon = ralph.start("daemon");
  const says = (pattern) => eventually(() => expect(daemon.output.stderr).toMatch(pattern));
  await busy.reached;
  upgrade("`Second version");
  busy.release();
  await says(/✅ acme\/app#1.*Second version.*Implementing acme\/app#2.*✅ acme\/app#2/s);

  upgrade("{ broken");
  await says(/keeps to the old/);
  upgrade("`Third version");
  await says(/Third version/);
  daemon.kill("SIGTERM");
  expect(await daemon.ended).toMatchObject({ code: 130 });
  expect(agent.sessions()).toBe(2);
});

test("only a run migrates, and it tells the owner of a version 1 daemon that it locks out", async ({ scene }) => {
  const { agent, ralph, dir } = scene;
  const phone = await startPhone();
  await restoreRecording("daemon", scene);
  ralph.configure({ notify: { webhook: phone.url, quiet: "never" } });
  // ralph knows such a daemon by its record, which the recording has, and by its process.
  const script = join(dir, "ralph.js");
  writeFileSync(script, "process.stdin.resume();");
  const old = spawn(process.execPath, [script, "daemon"], { env: ralph.env });
  onTestFinished(() => void old.kill());

  const dump = () => {
    const store = openSqlite(join(ralph.state, "ralph.db"));
    const contents = [store.pragma("user_version"), store.prepare("SELECT * FROM records").all()];
    store.close();
    return contents;
  };
  const before = dump();
  const looks = [
    "status --bar",
    `why ${SHOP}#1`,
    "run --dry-run",
    "review",
    "stats",
    "usage",
    "logs",
    "pause",
    "resume",
  ];
  for (const command of looks) await ralph.exitsWith(0, ...command.split(" "));
  expect(dump()).toEqual(before);

  agent.commits("rest.txt");
  await ralph.runs();
  await ralph.runs();
  expect(phone.alerts().filter(({ body }) => body.includes("The daemon is an older ralph"))).toHaveLength(1);
  expect(await readJson(ralph, "status")).toMatchObject({ state: "error", detail: expect.stringContaining("Restart") });
  old.kill();
  await once(old, "exit");
  expect(await readJson(ralph, "status")).toMatchObject({ state: "idle" });
});
