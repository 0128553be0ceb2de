import { spawnSync } from "node:child_process";
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";

/** A copy of ralph. Its packages are links to the checkout's, except for those in `copied`. */
function install(copied: string[] = []) {
  const [source, root] = [join(import.meta.dirname, "../.."), mkdtempSync(join(tmpdir(), "ralph-launcher-"))];
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const name of ["bin", "src", "package.json"]) cpSync(join(source, name), join(root, name), { recursive: true });
  mkdirSync(join(root, "node_modules"));
  for (const name of readdirSync(join(source, "node_modules"))) {
    const [from, to] = [source, root].map((folder) => join(folder, "node_modules", name));
    if (copied.includes(name)) cpSync(from, to, { recursive: true });
    else symlinkSync(from, to);
  }
  const options = { env: { HOME: root }, encoding: "utf8" };
  const ralph = (...args) => spawnSync(process.execPath, [join(root, "bin/ralph.js"), ...args], options);
  return { root, ralph, help: () => ralph("hook", "--help").stdout };
}

test("an edit that keeps a file's size is run at once, and a damaged cache is made again", () => {
  const { root, help } = install();
  expect(help()).toContain("Usage:");
  const file = join(root, "src/cli/hook.ts");
  writeFileSync(file, readFileSync(file, "utf8").replace("Usage:", "USAGE:"));
  expect(help()).toContain("USAGE:");

  const cache = join(root, ".cache/ralph/bundles");
  for (const ending of [".v8", ".js"]) {
    const kept = readdirSync(cache, { recursive: true }).find((name) => name.endsWith(ending));
    writeFileSync(join(cache, kept), readFileSync(join(cache, kept)).subarray(0, 200));
    expect(help()).toContain("USAGE:");
  }
});

test("it runs where the cache cannot be written", () => {
  const { root, help } = install();
  writeFileSync(join(root, ".cache"), "");
  expect(help()).toContain("Usage:");
});

test("a package that was installed anew is bundled anew", () => {
  const { root, ralph } = install(["commander"]);
  expect(ralph("run", "--help").stdout).toContain("Options:");
  const edit = (path, change) => {
    const file = join(root, "node_modules/commander", path);
    writeFileSync(file, change(readFileSync(file, "utf8")));
  };
  edit("lib/help.js", (text) => text.replaceAll("Options:", "Newer options:"));
  edit("package.json", (text) => text.replace(/"version": "[^"]+"/, '"version": "14.99.0"'));
  expect(ralph("run", "--help").stdout).toContain("Newer options:");
});

test("a SQLite addon for a newer Node is never loaded, and the fix is named", () => {
  const { root, ralph } = install();
  const addon = join(root, "node_modules/better-sqlite3");
  unlinkSync(addon);
  mkdirSync(addon);
  const node = `>=${Number.parseInt(process.versions.node, 10) + 2}`;
  writeFileSync(join(addon, "package.json"), JSON.stringify({ engines: { node } }));
  writeFileSync(join(addon, "index.js"), 'process.kill(process.pid, "SIGKILL");');
  expect(ralph("run")).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/installed for Node.*\n.*install ralph again/),
  });
});
