import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { findProgram } from "../../src/system/program.ts";
import { test, useLauncher } from "../support/world.ts";

function withOnly({ ralph, home }, ...programs) {
  const folder = join(home, "few");
  mkdirSync(folder);
  for (const name of programs) symlinkSync(findProgram(name, ralph.env.PATH), join(folder, name));
  ralph.env.PATH = folder;
}

function withPermissions({ ralph, home }, text) {
  writeFileSync(join(home, "permissions.json"), text);
  ralph.configure({ agent: { permissions: "~/permissions.json" } });
}

test.for([
  [
    "a wrong value",
    ({ ralph }) => ralph.configure({ usage: { week_percent: 700 } }),
    [],
    2,
    /usage\.week_percent is 700 in .*config\.yaml:\d+.*\n.*week_percent: 70/,
  ],
  [
    "no config and no repo",
    ({ ralph }) => rmSync(ralph.configFile),
    [],
    2,
    /No repo was named.*\nRun: ralph run owner\/repo/,
  ],
  ["a malformed repo name", () => {}, ["app"], 2, /"app" is not a repository\.\nWrite it as owner\/repo/],
  [
    "a repo that does not exist",
    () => {},
    ["acme/typo"],
    2,
    /acme\/typo: It does not exist, or the token cannot see it/,
  ],
  [
    "a mistyped digest.repo",
    ({ ralph }) => ralph.configure({ digest: { repo: "acme/typo" } }),
    [],
    2,
    /acme\/typo, which does not exist.*\nCorrect digest.repo/,
  ],
  ["a misspelt flag", () => {}, ["--dryrun"], 2, /unknown option.*\nDid you mean --dry-run/],
  [
    "no token",
    (scene) => [withOnly(scene, "git", "bwrap"), delete scene.ralph.env.GH_TOKEN],
    [],
    2,
    /no GitHub token\.\nSet GH_TOKEN/,
  ],
  [
    "a wrong token",
    ({ ralph }) => Object.assign(ralph.env, { GH_TOKEN: "made-up-and-wrong" }),
    [],
    1,
    /refused the token from GH_TOKEN.*\nMake a new one/,
  ],
  [
    "no claude",
    ({ ralph }) => ralph.configure({ agent: { command: "no-such-claude" } }),
    [],
    2,
    /Claude Code was not found.*\nInstall it/,
  ],
  ["no git", (scene) => withOnly(scene, "bwrap"), [], 2, /git .*\n.*[Ii]nstall/],
  ["no bubblewrap", (scene) => withOnly(scene, "git"), [], 2, /bubblewrap.*\nInstall bubblewrap.*mode: "off"/],
  [
    "a trailing comma in the permissions file",
    (scene) => withPermissions(scene, '{\n"permissions": {"deny": ["Bash(rm:*)",]}\n}'),
    [],
    2,
    /permissions\.json:2/,
  ],
  [
    "a key there that only Claude Code knows to be wrong",
    (scene) => withPermissions(scene, '{"cleanupPeriodDays": "7", "permissions": {"allow": [], "deny": []}}'),
    [],
    2,
    /permissions\.json.*cleanupPeriodDays/,
  ],
])(
  "%s gets one message with the cause and the fix, and changes nothing",
  async ([_name, spoil, args, code, message], { scene }) => {
    await scene.owner.filesReadyIssue("Issue");
    // Only a real process shows all that the owner would see, such as a stack trace from Node.
    useLauncher(scene);
    spoil(scene);
    const { stdout, stderr } = await scene.ralph.exitsWith(code, "run", ...args);
    expect(stderr).toMatch(message);
    expect([stdout, stderr.trimEnd().split("\n").length]).toEqual(["", 2]);
    expect(scene.github.writes()).toEqual([]);
  },
);
