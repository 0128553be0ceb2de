import { expect, test } from "vitest";
import { parse } from "yaml";
import { planCommands } from "../../src/setup/init/plan-commands.ts";
import { renderExtendedConfig } from "../../src/setup/init/render-config.ts";

const tested = { "package.json": '{"scripts":{"test":"vitest"}}' };

test.for([
  [{ ...tested, "pnpm-lock.yaml": "" }, "pnpm install --frozen-lockfile", "pnpm test"],
  [{ ...tested, "yarn.lock": "", ".yarnrc.yml": "" }, "yarn install --immutable", "yarn test"],
  [{ ...tested, "bun.lock": "" }, "bun install --frozen-lockfile", "bun run test"],
  [{ "package.json": '{"scripts":{"test":"echo no test specified"}}' }, "npm install --no-package-lock", null],
  [{ ...tested, "package-lock.json": "", "Cargo.toml": "" }, "cargo fetch && npm ci", "cargo test && npm test"],
  [{ "uv.lock": "", "pyproject.toml": "[tool.pytest]" }, "uv sync --locked", "uv run pytest"],
  [{ "requirements.txt": "flask" }, "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt", null],
  [{ Makefile: "all:\ntest: all\n" }, null, "make test"],
  [{ "package.json": "{ broken", Makefile: "test := 1\n", "pyproject.toml": "[tool.ruff]" }, null, null],
])("the files %j suggest their commands", ([files, setup, verify]) => {
  expect(planCommands(new Map(Object.entries(files)))).toEqual({ setup, verify });
});

test.for([
  ["", []],
  ["# only a comment\n", []],
  ["repos:\ngithub:\n", []],
  ["repos: acme/app\n", ["acme/app"]],
  ["repos: [{ name: acme/app, base: 007 }]\n", [{ name: "acme/app", base: "007" }]],
  ["repos: [acme/app]\n", ["acme/app"]],
  ["repos: { name: acme/app }\n", [{ name: "acme/app" }]],
])("a repo and a setting can be added to %j", ([text, before]) => {
  const repo = { name: "acme/site", setup: "make: #all", verify: "true" };
  const extended = renderExtendedConfig(text, { repos: [repo], settings: [["github", "token_file", "/t"]] });
  expect(parse(extended)).toEqual({ repos: [...before, repo], github: { token_file: "/t" } });
});
