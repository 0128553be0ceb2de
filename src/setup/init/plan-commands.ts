import { fieldsOf, parseFields, textOf } from "../../system/json-fields.ts";

export interface Commands {
  setup: string | null;
  verify: string | null;
}

/** The files at the top of a repo, by name. Only those in `READ` need their text. */
export type TopFiles = ReadonlyMap<string, string>;

export const READ: readonly string[] = [
  "package.json",
  "Makefile",
  "pyproject.toml",
  "requirements.txt",
  "requirements-dev.txt",
];

/** A file that marks a kind of project, with that kind's usual commands. The first match wins. */
const MARKERS: [file: string, setup: string | null, verify: string][] = [
  ["Cargo.toml", "cargo fetch", "cargo test"],
  ["go.mod", "go mod download", "go test ./..."],
  ["mix.exs", "mix deps.get", "mix test"],
  ["gradlew", null, "./gradlew test"],
  ["mvnw", null, "./mvnw -B test"],
  ["pom.xml", null, "mvn -B test"],
];

/** The commands that a repo's files suggest. They are fixed texts: nothing from the repo becomes part of one. */
export function planCommands(files: TopFiles): Commands {
  const kinds = [forMarker(files), forPython(files), forRuby(files), forNode(files)].filter((kind) => kind !== null);
  const all = (key: keyof Commands): string | null => kinds.flatMap((kind) => kind[key] ?? []).join(" && ") || null;
  const hasMakeTest = /^test\s*:(?!=)/m.test(files.get("Makefile") ?? "");
  return { setup: all("setup"), verify: all("verify") ?? (hasMakeTest ? "make test" : null) };
}

function forMarker(files: TopFiles): Commands | null {
  const marker = MARKERS.find(([file]) => files.has(file));
  return marker ? { setup: marker[1], verify: marker[2] } : null;
}

function forNode(files: TopFiles): Commands | null {
  const manifest = parseFields(files.get("package.json") ?? "");
  if (!manifest) return null;
  const [tool, setup] = nodeInstaller(files);
  const test = textOf(fieldsOf(manifest.scripts).test);
  // `npm init` writes a test script that only fails.
  return { setup, verify: test && !test.includes("no test specified") ? `${tool} test` : null };
}

function nodeInstaller(files: TopFiles): [tool: string, install: string] {
  if (files.has("pnpm-lock.yaml")) return ["pnpm", "pnpm install --frozen-lockfile"];
  if (files.has("bun.lock") || files.has("bun.lockb")) return ["bun run", "bun install --frozen-lockfile"];
  if (files.has("yarn.lock"))
    return ["yarn", `yarn install ${files.has(".yarnrc.yml") ? "--immutable" : "--frozen-lockfile"}`];
  const isLocked = files.has("package-lock.json") || files.has("npm-shrinkwrap.json");
  return ["npm", isLocked ? "npm ci" : "npm install --no-package-lock"];
}

function forPython(files: TopFiles): Commands | null {
  const requirements = READ.filter((name) => name.startsWith("requirements") && files.has(name));
  const usesPytest = ["pyproject.toml", ...requirements].some((name) => files.get(name)?.includes("pytest"));
  const test = (prefix: string): string | null => (usesPytest ? `${prefix}pytest` : null);
  if (files.has("uv.lock")) return { setup: "uv sync --locked", verify: test("uv run ") };
  // The sandbox's home is new for each command, so the environment has to live in the checkout.
  const inProject = "poetry config --local virtualenvs.in-project true";
  if (files.has("poetry.lock")) return { setup: `${inProject} && poetry install`, verify: test("poetry run ") };
  const wanted = requirements.map((name) => `-r ${name}`).join(" ");
  if (!wanted && !/^\[project\]/m.test(files.get("pyproject.toml") ?? "")) return null;
  const install = `.venv/bin/pip install ${wanted || "-e ."}${usesPytest ? " pytest" : ""}`;
  return { setup: `python3 -m venv .venv && ${install}`, verify: test(".venv/bin/") };
}

function forRuby(files: TopFiles): Commands | null {
  if (!files.has("Gemfile")) return null;
  const task = files.has(".rspec") ? "rspec" : files.has("Rakefile") ? "rake test" : null;
  const setup = "bundle config set --local path vendor/bundle && bundle install";
  return { setup, verify: task && `bundle exec ${task}` };
}
