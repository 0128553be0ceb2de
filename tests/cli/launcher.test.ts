import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";

function install() {
  const [source, root] = [join(import.meta.dirname, "../.."), mkdtempSync(join(tmpdir(), "ralph-launcher-"))];
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const name of ["bin", "src", "package.json"]) cpSync(join(source, name), join(root, name), { recursive: true });
  symlinkSync(join(source, "node_modules"), join(root, "node_modules"));
  const options = { env: { HOME: root }, encoding: "utf8" };
  return { root, help: () => execFileSync(process.execPath, [join(root, "bin/ralph.js"), "hook", "--help"], options) };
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
