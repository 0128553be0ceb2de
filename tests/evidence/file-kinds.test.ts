import { expect, test } from "vitest";
import { hasUnclearName } from "../../src/evidence/file-kinds.ts";
import { readFileKinds } from "../../src/evidence/read-file-kinds.ts";
import { planted } from "../support/planted.ts";

const BY_NAME = {
  test: [
    "features/vat.feature",
    "a.test.ts",
    "tests/helpers.py",
    "a_test.go",
    "src/test/java/A.java",
    "src/__mocks__/fs.js",
    "test/cli.bats",
  ],
  sample: [
    "test/__snapshots__/a.js.snap",
    "testdata/a.go",
    "test/expected/report.md",
    "src/vat.test.json",
    "tests/data/a.json",
    "A.verified.txt",
    "src/snapshots/a.txt",
  ],
  harness: [
    ".env.test",
    "bunfig.toml",
    "Makefile",
    "justfile",
    "web/jest.config.js",
    "tests/conftest.py",
    ".rspec",
    "phpunit.xml.dist",
    "tox.ini",
  ],
  source: [
    "web/page.html",
    "src/rates.json",
    "src/a.ts",
    "src/snapshots/take.ts",
    "src/main/java/ApiSpec.java",
    "scripts/deploy.sh",
    "vite.config.ts",
  ],
  other: [
    "tests/e2e/README.md",
    "specs/cart/plan.md",
    "tsconfig.test.json",
    "docs/index.html",
    "app/package.json",
    "package.json",
    "tests/README.md",
    "docs/Makefile",
    ".github/workflows/test.yml",
    "A.Tests/A.csproj",
  ],
};

test.for([
  ["src/ab-test.js", true],
  ["lib/spec/rate.rb", true],
  ["billing/speedTest.js", true],
  ["src/a.test.js", false],
  ["src/__tests__/kit.js", false],
  ["spec/support/kit.rb", false],
])("whether %s may be source: %s", ([path, expected]) => expect(hasUnclearName(path)).toBe(expected));

test("a file's name tells its kind", async () => {
  const repo = await planted();
  const kindOf = await readFileKinds(repo.mirror.git, repo.base, null);
  for (const [kind, paths] of Object.entries(BY_NAME))
    expect(paths.map((path) => `${path} ${kindOf(path)}`)).toEqual(paths.map((path) => `${path} ${kind}`));
});

const scripts = (all) => JSON.stringify({ scripts: all });

/** Each path that starts with ! is a part of the harness, and no other is. */
const CALLS: [verify: string, files: Record<string, string>][] = [
  ["CI=1 ./ci/run && sh ci/lint.sh", { "!ci/run": "", "!ci/lint.sh": "", "ci/deploy.sh": "" }],
  [
    "make -j 4 check",
    {
      "!Makefile":
        "include rules.mk\ncheck: lint\n\t@$(PYTHON) python ci/a.py\nlint:\n\t$(MAKE) -C web\nship:\n\t./ship.sh\n",
      "!rules.mk": "",
      "!ci/a.py": "",
      "!web/Makefile": ".PHONY: all\nall:\n\t./b.sh\n",
      "!web/b.sh": "",
      "ship.sh": "",
    },
  ],
  [
    "npm test",
    {
      "package.json": scripts({ pretest: "node a.mjs", test: "npm run unit", unit: "mocha --config=m.yml", x: "./x" }),
      "!a.mjs": "",
      "!m.yml": "",
      x: "",
    },
  ],
  ["cd web && yarn check", { "web/package.json": scripts({ check: "bash c.sh" }), "!web/c.sh": "" }],
  ["composer test", { "composer.json": scripts({ test: ["@unit"], unit: "@php run.php" }), "!run.php": "" }],
  ['sh -c "just check"', { "!justfile": "check:\n  ./a.sh\n", "!a.sh": "" }],
  ["ci/a", { "!ci/a": '#!/bin/sh\n# ./c.sh\n. "$(dirname "$0")/b.sh"\nci/a\n', "!ci/b.sh": "", "c.sh": "" }],
  ["vitest", { "!vite.config.js": 'export default { test: { setupFiles: ["./boot.js"] } }', "!boot.js": "" }],
  ["vitest", { "vite.config.js": "export default {}" }],
  ["node src/cli.js && ruff check app.py && node a.test.js", { "src/cli.js": "", "app.py": "", "a.test.js": "" }],
  ["pytest -c pyproject.toml; ../a.sh; /bin/true; npm test", { "pyproject.toml": "", "package.json": "{" }],
];

test.each(CALLS)("what `%s` calls is a part of the harness", async (verify, files) => {
  const pathOf = (name) => name.replace("!", "");
  const repo = await planted(Object.fromEntries(Object.entries(files).map(([name, text]) => [pathOf(name), text])));
  const kindOf = await readFileKinds(repo.mirror.git, repo.base, verify);
  const found = Object.keys(files).map((name) => `${kindOf(pathOf(name)) === "harness" ? "!" : ""}${pathOf(name)}`);
  expect(found).toEqual(Object.keys(files));
});
