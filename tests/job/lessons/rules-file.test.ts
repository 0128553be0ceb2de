import { expect, test } from "vitest";
import { readRulesFile } from "../../../src/job/lessons/rules-file.ts";
import { testWorld } from "../../workspace/fixture.ts";

test.for([
  [{}, "CLAUDE.md"],
  [{ "AGENTS.md": "Rules\n" }, "AGENTS.md"],
  [{ "AGENTS.md": "Rules\n", "CLAUDE.md": "@AGENTS.md\n" }, "AGENTS.md"],
  [{ "AGENTS.md": "Rules\n", "CLAUDE.md": "Mine\n" }, "CLAUDE.md"],
])("with the files %j, a lesson goes into %s", async ([files, path]) => {
  const world = await testWorld({ "other.txt": "\n", ...files });
  world.importWork();
  const file = await readRulesFile(world.mirror, world.main);
  expect([file.path, file.bytes.toString()]).toEqual([path, files[path] ?? ""]);
});
