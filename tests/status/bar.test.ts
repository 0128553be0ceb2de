import { readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { parse } from "jsonc-parser";
import { expect, test } from "vitest";
import { COMMANDS } from "../../src/cli/commands.ts";

const root = join(import.meta.dirname, "../..");

test("the status bar loads no library but zod and SQLite, which is not bundled", async () => {
  const { metafile } = await build({
    ...{ absWorkingDir: root, entryPoints: ["src/cli/bar.ts"], platform: "node", format: "esm" },
    ...{ bundle: true, write: false, metafile: true, packages: "external" },
  });
  const loaded = new Set(["src/cli/bar.ts"]);
  for (const file of loaded)
    for (const { path, kind } of metafile.inputs[file]?.imports ?? []) if (kind !== "dynamic-import") loaded.add(path);
  expect(loaded).toContain("src/status/render-bar.ts");
  expect([...loaded].filter((path) => !/^(src\/|node:)/.test(path))).toEqual(["zod"]);
});

test.each(["waybar.jsonc", "omarchy.json"])("%s shows the status, and toggles on a click", (name) => {
  const errors = [];
  const text = JSON.stringify(parse(readFileSync(join(root, "config/bar", name), "utf8"), errors));
  expect(errors).toEqual([]);
  expect(text).toContain('"exec":"ralph status --bar"');
  expect(text).toMatch(/"on-?click":"ralph toggle"/i);
  for (const [, command] of text.matchAll(/"ralph (\w+)/g)) expect(COMMANDS.has(command)).toBe(true);
});
