import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { configFromText } from "../../src/config/load-config.ts";
import { writeUnits } from "../../src/setup/units/install.ts";
import { parseEnvironmentFile, parseService } from "../../src/setup/units/parse-service.ts";
import { renderUnits, UNITS } from "../../src/setup/units/render-units.ts";
import { makeUnits } from "../../src/setup/units/unit-files.ts";
import { put } from "./machine.ts";

const SHIPPED = join(import.meta.dirname, "../../systemd");
const shipped = Object.fromEntries(UNITS.map((name) => [name, readFileSync(join(SHIPPED, name), "utf8")]));
const env = { HOME: "/home/owner", PATH: "/usr/bin" };
const configWith = (schedule = "") =>
  configFromText(`repos: acme/app\nschedule: { ${schedule} }`, "/home/owner/config.yaml", { env, cwd: "/" });
const launch = { node: "/bin/sh", script: "/ralph.js", configFile: "/c.yaml", variables: {}, environmentFile: "/env" };
const onLinux = test.runIf(process.platform === "linux");

function scratch() {
  const dir = mkdtempSync(join(tmpdir(), "ralph-units-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  return dir;
}

/** It only reads the files: no manager is contacted. */
function analyze(...args: string[]) {
  const variables = { PATH: process.env.PATH, HOME: scratch(), XDG_RUNTIME_DIR: scratch(), TZ: "UTC" };
  const { status, stdout, stderr, error } = spawnSync("systemd-analyze", args, { env: variables, encoding: "utf8" });
  if (error) throw error;
  return { status, output: stdout + stderr };
}

const verify = (folder: string) =>
  analyze("--user", "verify", "--recursive-errors=no", ...UNITS.map((name) => join(folder, name)));

onLinux("systemd accepts the shipped units, and would not accept a typo", () => {
  expect(readdirSync(SHIPPED).sort()).toEqual([...UNITS].sort());
  expect(verify(SHIPPED)).toMatchObject({ status: 0, output: expect.not.stringContaining("ralph") });

  const folder = scratch();
  for (const name of UNITS) put(join(folder, name), shipped[name].replace("KillMode", "KilMode"));
  expect(verify(folder).status).not.toBe(0);
});

onLinux.for(["my tools/100%/$HOME", 'o\'brien "x"\\'])("systemd finds a Node that lies in %s", (odd) => {
  const folder = scratch();
  const node = put(join(folder, odd, "node"), "#!/bin/sh\n", 0o755);
  const paths = { node, script: join(folder, odd), environmentFile: join(folder, odd, "env") };
  const variables = { PATH: `${join(folder, odd)}:/usr/bin` };
  writeUnits(folder, renderUnits(shipped, { ...launch, ...paths, variables }, configWith().schedule, "UTC"));

  expect(verify(folder)).toMatchObject({ status: 0, output: expect.not.stringMatching(/ralph-\w+\.service/) });
});

test("any path reads back from a unit as it was written", () => {
  const character = fc.constantFrom(..."ah u0é%$\"'\\=;#\n\t{}");
  const path = fc.string({ unit: character }).map((text) => `/${text}`);
  const { schedule } = configWith();
  const property = fc.property(path, path, path, (node, script, PATH) => {
    const units = renderUnits(shipped, { ...launch, node, script, variables: { PATH } }, schedule, null);
    expect(parseService(units["ralph-run.service"], "/home")).toMatchObject({
      command: [node, script, "run", "--config", "/c.yaml"],
      variables: { PATH },
    });
  });
  fc.assert(property, { seed: 5, numRuns: 300 });
});

test.for([
  ["", ["Mon..Fri 18:00", "Sat,Sun 00:00"]],
  ["weekdays: 9:30pm-5am, weekends: never", ["Mon..Fri 21:30"]],
  ["weekdays: always, weekends: 01:00-07:00", ["Mon..Fri 00:00", "Sat,Sun 01:00"]],
  ["weekdays: never, weekends: never", ["18:00"]],
])("the night timer fires when the window opens, given { %s }", ([schedule, times]) => {
  const timer = renderUnits(shipped, launch, configWith(schedule).schedule, null)["ralph-night.timer"];
  expect(timer.match(/(?<=^OnCalendar=).*/gm)).toEqual(times);
});

onLinux("systemd reads the timer in the config's zone, also one that Node knows by an old name", () => {
  const units = makeUnits(configWith("timezone: Asia/Kolkata, poll: 1m30s"), env);
  const [weekdays] = units["ralph-night.timer"].match(/(?<=^OnCalendar=).*/m);

  expect(analyze("calendar", "--base-time=2027-01-04 00:00 UTC", weekdays).output).toContain("2027-01-04 12:30:00 UTC");
  expect(units["ralph-poll.timer"]).toContain("OnUnitInactiveSec=90s\n");
});

test("a unit records the shell's PATH and folders, and none of its secrets", () => {
  const shell = {
    ...{ HOME: "/home/owner", PATH: "/home/owner/.nvm/bin:.:/home/owner/.local/bin", XDG_STATE_HOME: "/data" },
    ...{ GH_TOKEN: "hush-1", CLAUDE_CODE_OAUTH_TOKEN: "hush-2", HTTPS_PROXY: "http://me:hush-3@127.0.0.1:9" },
  };
  const unit = makeUnits(configWith(), shell)["ralph-daemon.service"];

  expect(unit).not.toContain("hush");
  expect(parseService(unit, "").variables).toMatchObject({
    PATH: `/home/owner/.nvm/bin:/home/owner/.local/bin:${join(process.execPath, "..")}`,
    XDG_STATE_HOME: "/data",
  });
});

test("drop-ins and the environment file are read as systemd reads them", () => {
  const text = "Environment=A=1\nEnvironment=\n# Environment=B=1\nEnvironment=C=%h/x 'D=two words'\n";
  expect(parseService(text, "/home/owner").variables).toEqual({ C: "/home/owner/x", D: "two words" });
  expect(parseEnvironmentFile('# note\nA="x y"\nexport B=2\n')).toEqual({ A: "x y" });
});
