import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { planCommands } from "../../src/setup/init/plan-commands.ts";
import { renderExtendedConfig } from "../../src/setup/init/render-config.ts";

const propose = (files) => planCommands(new Map(Object.entries(files)), (program) => program !== "staticcheck");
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
  expect(propose(files)).toEqual({ setup, verify, hasTests: verify !== null, leftOut: [] });
});

const workflow = (steps, job = {}, on = "pull_request") => stringify({ on, jobs: { checks: { steps, ...job } } });
const ci = (...commands) => ({ ".github/workflows/ci.yml": workflow(commands.map((run) => ({ run }))) });
const scripts = (scripts) => ({ "package.json": JSON.stringify({ scripts }) });

test.for([
  [
    "the usual scripts, with no CI",
    scripts({ test: "vitest", build: "vite build", typecheck: "tsc", lint: "eslint .", format: "prettier -w ." }),
    "npm run lint && npm run typecheck && npm run build && npm test",
  ],
  [
    "CI's own scripts and tools, in its order, with the tests last and once",
    {
      ...scripts({ test: "jest", "test:ci": "jest --ci", "lint:css": "stylelint .", build: "tsup" }),
      ...ci(
        "npm ci && npm run build",
        "npm run test:ci\nnpm test",
        "CI=1 npm run lint:css # styles",
        "npx tsc --noEmit",
      ),
    },
    "npm run build && npm run lint:css && npx tsc --noEmit && npm test",
  ],
  [
    "no script that another runs",
    scripts({ pretest: "run-p lint:* build", test: "tap", build: "tsc", lint: "eslint ." }),
    "npm run lint && npm test",
  ],
  ["the tests that end", scripts({ test: "jest --watch", "test:ci": "jest --watchAll=false" }), "npm run test:ci"],
  [
    "cargo's checks, without CI's variables and reports",
    {
      "Cargo.toml": "",
      ...ci(
        "cargo fmt --check",
        `cargo clippy -F \${{ matrix.f }} -- -D warnings`,
        "cargo test --workspace -v",
        "cargo test --doc",
      ),
    },
    "cargo fmt --check && cargo clippy -- -D warnings && cargo test --workspace",
  ],
  [
    "Go's checks, also from an action",
    {
      "go.mod": "",
      ...ci("gofmt -l . | tee out", "go vet ./...", "go test -race -coverprofile=c ./..."),
      ".github/workflows/lint.yaml": workflow([{ uses: "golangci/golangci-lint-action@v8" }]),
    },
    'test -z "$(gofmt -l .)" && go vet ./... && golangci-lint run && go test -race ./...',
  ],
  [
    "the Makefile's targets in place of what they wrap",
    { "go.mod": "", Makefile: "lint:\n\tgo vet ./...\ntest:\n\tgo test ./...\n", ...ci("make lint", "make test") },
    "make lint && make test",
  ],
  [
    "Python's checkers that the project has",
    {
      "uv.lock": "",
      "pyproject.toml": 'dev = ["ruff", "pytest"]',
      ...ci("uvx ruff check .", "uvx mypy .", "uv run pytest -x"),
    },
    "uv run ruff check . --no-fix && uv run pytest",
  ],
  [
    "no target that misses Python's environment",
    { "requirements.txt": "pytest", Makefile: "test:\n\tpytest\n", ...ci("make test") },
    ".venv/bin/pytest",
  ],
  ["Maven's strictest task", { mvnw: "", ...ci("./mvnw -B install") }, "./mvnw -B verify"],
  ["Gradle's build, without its publishing", { gradlew: "", ...ci("./gradlew build publish") }, "./gradlew build"],
  [
    "Mix's checks",
    { "mix.exs": "", ...ci("mix format --check-formatted", "mix format") },
    "mix format --check-formatted && mix test",
  ],
  [
    "Ruby's checks",
    { Gemfile: "", ...ci("bin/rubocop -f github", "bin/rails test") },
    "bundle exec rubocop -f github && bundle exec rails test",
  ],
])("verify takes %s", ([, files, verify]) => {
  expect(propose(files).verify).toBe(verify);
});

test.for([
  ["lint", { lint: "eslint . --fix" }],
  ["lint", { lint: "biome check --write ." }],
  ["lint", { lint: "npm-run-all lint:*", "lint:style": "prettier -w ." }],
  ["format", { format: "prettier-standard" }],
  ["build", { build: "tsc -w" }],
  ["build", { build: "vite build", postbuild: "gh-pages -d dist" }],
  ["build", { build: "tsup && npm run ship", ship: "npm publish" }],
  ["test", { test: "jest -u" }],
  ["test", { test: "ng test" }],
  ["test:e2e", { "test:e2e": "playwright test" }],
  ["deploy", { deploy: "./ship" }],
])("verify never takes the script %s of %j", ([name, written]) => {
  expect(propose({ ...scripts(written), ...ci(`npm run ${name}`) }).verify).toBeNull();
});

const clippy = [{ run: "cargo clippy" }];

test.for([
  ["that a push starts", "ci.yml", workflow(clippy, {}, ["push"]), true],
  ["that only a tag starts", "ci.yml", workflow(clippy, {}, { push: { tags: ["v*"] } }), false],
  ["that runs at night", "ci.yml", workflow(clippy, {}, "schedule"), false],
  ["that CI calls", "shared.yml", workflow(clippy, {}, "workflow_call"), true],
  ["that nothing calls", "other.yml", workflow(clippy, {}, "workflow_call"), false],
  ["for releases", "release.yml", workflow(clippy), false],
  ["that deploys", "ci.yml", workflow(clippy, { environment: "production" }), false],
  ["that may fail", "ci.yml", workflow(clippy, { "continue-on-error": true }), false],
  ["for another folder", "ci.yml", workflow(clippy, { defaults: { run: { "working-directory": "cli" } } }), false],
  ["that leaves the folder", "ci.yml", workflow([{ run: "cd cli\ncargo clippy" }]), false],
  ["with more than plain words", "ci.yml", workflow([{ run: "cargo clippy `id` > out" }]), false],
  ["that is broken", "ci.yml", "on: [push", false],
])("a check in a workflow %s: %s", ([, name, text, isTaken]) => {
  const caller = stringify({ on: "push", jobs: { all: { uses: "./.github/workflows/shared.yml" } } });
  const files = { "Cargo.toml": "", ".github/workflows/main.yml": caller, [`.github/workflows/${name}`]: text };
  expect(propose(files).verify).toBe(isTaken ? "cargo clippy && cargo test" : "cargo test");
});

test("setup installs the checkers, and the checks that are left out are named", () => {
  const python = ci('pip install -e ".[dev]"', "python -m mypy src", "tox -e lint", "echo test");
  expect(propose({ "pyproject.toml": "[project]", ...python })).toEqual({
    setup: "python3 -m venv .venv && .venv/bin/pip install -e '.[dev]' mypy",
    verify: ".venv/bin/mypy src",
    hasTests: false,
    leftOut: ["tox -e lint"],
  });
  expect(propose({ "uv.lock": "", ...ci("uv sync --all-extras --python 3.12") }).setup).toBe(
    "uv sync --locked --all-extras",
  );
  expect(propose({ "go.mod": "", ...ci("staticcheck ./...") })).toMatchObject({
    verify: "go test ./...",
    leftOut: ["staticcheck ./..."],
  });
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

test("a limit on warnings is kept, and a check that init cannot take over is named", () => {
  const scripts = { lint: "eslint .", ci: "make all", test: "vitest run" };
  const steps = [
    { run: "npm ci\nnpm run lint -- --max-warnings 0\nnpm run ci" },
    { run: "npm test", "working-directory": "web" },
    { run: "cd api && go test ./..." },
  ];
  expect(
    propose({ "package.json": JSON.stringify({ scripts }), ".github/workflows/ci.yml": workflow(steps) }),
  ).toMatchObject({
    verify: "npm run lint -- --max-warnings 0 && npm test",
    leftOut: ["npm run ci", "(cd web && npm test)", "(cd api && go test ./...)"],
  });
});

test("the checks of a job that also deploys are only named, and so is an action of the repo's own", () => {
  const steps = [
    { uses: "./.github/actions/setup-test-env" },
    { uses: "./.github/actions/lint" },
    { run: "npx tsc\nnpm run deploy" },
  ];
  const text = JSON.stringify({ on: "pull_request", jobs: { "build-and-deploy": { steps } } });
  expect(propose({ ...scripts({ test: "jest", deploy: "./ship" }), ".github/workflows/main.yml": text })).toMatchObject(
    {
      verify: "npm test",
      leftOut: ["./.github/actions/lint", "npx tsc"],
    },
  );
});

const checkers = scripts({ lint: "eslint .", test: "jest", validate: "npm run lint && npm test", size: "size-limit" });
const withCi = (ci) => scripts({ lint: "eslint .", test: "jest", e2e: "playwright test", ci });
const makefile = {
  Makefile: "lint:\n\tl\ntypecheck:\n\tt\ntest:\n\tt\nci: lint\n\t$(MAKE) typecheck test\n\t@./check\n\t./bin/server\n",
};

// biome-ignore format: a table
test.for([
  [checkers, ["npm run validate", "npx jest --shard=1/4"], "npm run lint && npm test", ["npx jest --shard=1/4"]],
  [withCi("npm ci && biome ci . && tsc && vitest run"), ["npm run ci"], "npx biome ci . && npx tsc && npx vitest run", []],
  [withCi("tsc"), ["npm ci", "npm test"], "npm run lint && npm test", []],
  [withCi("run-s lint e2e && cd web && npm test"), ["npm run ci"], "npm run lint && npm test", ["npm run ci"]],
  [withCi("node scripts/size.js"), ["npm run ci", "python setup.py check"], "npm run lint && npm test", ["npm run ci", "python setup.py check"]],
  [withCi("npm test && ./scripts/deploy.sh && node server.js && playwright test"), ["npm run ci"], "npm run lint && npm test", ["npm run ci"]],
  [checkers, ["npx tsc | tee types.log || true"], "npm run lint && npm test", []],
  [checkers, ['npx prettier --check "**/*.md"', "npx eslint src/*.ts"], "npx prettier --check '**/*.md' && npm run lint && npm test", ["npx eslint src/*.ts"]],
  [checkers, ["npx tsc -p a.json", "npx tsc -p b.json", "npx jest --ci"], "npx tsc -p a.json && npx tsc -p b.json && npm run lint && npx jest --ci", []],
  [checkers, ["npm run size", "npm run deploy", "npm test --workspaces"], "npm run lint && npm test", ["npm run size", "npm test --workspaces"]],
  [checkers, ["npx eslint src", "npx eslint tests", "npx eslint src"], "npx eslint src && npx eslint tests && npm test", []],
  [checkers, [..."abcd"].map((it) => `npx eslint ${it}`), "npx eslint a && npx eslint b && npx eslint c && npm test", ["npx eslint d"]],
  [checkers, ["npx tsc 2>&1 | tee -a types.log"], "npx tsc && npm run lint && npm test", []],
  [checkers, ["npm run $TASK"], "npm run lint && npm test", ["npm run $TASK"]],
  [makefile, ["make lint typecheck test"], "make lint && make typecheck && make test", []],
  [makefile, ["make ci"], "make lint && make typecheck && make test", ["make ci"]],
] as const)("each check of CI is proposed or named: %$", ([files, commands, verify, leftOut]) => {
  expect(propose({ ...files, ...ci(...commands) })).toMatchObject({ verify, leftOut, hasTests: true });
});
