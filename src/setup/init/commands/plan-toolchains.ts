// The ecosystems whose checks are a few well-known commands: Rust, Go, Elixir, Java and Ruby.
import { asPlainWords, parseToolStep, type Tool } from "./parse-command.ts";
import type { Project, RepoFiles, Step } from "./project.ts";

interface Toolchain {
  /** The file that marks such a project. */
  marker: string;
  setup: string | null;
  test: string;
  /** Where CI runs the tests with one of these flags, so does `verify`. Its other flags are for reports, or for a part. */
  testFlags?: string[];
  /** Tasks that run the tests and more, the strictest first. */
  testTasks?: string[];
  tools: Tool[];
}

const MAVEN: Pick<Toolchain, "setup" | "testTasks" | "tools"> = {
  setup: null,
  testTasks: ["verify", "install", "package", "test"],
  tools: [[/^(\.\/mvnw|mvn)( -\S+)* (spotless|checkstyle|pmd|spotbugs):check /, "lint"]],
};

/** The first whose marker the repo has is used. */
const TOOLCHAINS: Toolchain[] = [
  {
    ...{ marker: "Cargo.toml", setup: "cargo fetch", test: "cargo test" },
    testFlags: ["--workspace", "--all", "--all-features"],
    tools: [
      [/^cargo fmt /, "format"],
      [/^cargo clippy /, "lint"],
      [/^cargo check /, "types"],
      [/^cargo doc /, "build"],
    ],
  },
  {
    ...{ marker: "go.mod", setup: "go mod download", test: "go test ./...", testFlags: ["-race"] },
    tools: [
      [/^(go vet|golangci-lint run|staticcheck) /, "lint"],
      [/^go build (?=(-v )?\.\/\.\.\. $)/, "build"],
    ],
  },
  {
    ...{ marker: "mix.exs", setup: "mix deps.get", test: "mix test", testFlags: ["--warnings-as-errors"] },
    tools: [
      [/^mix format /, "format"],
      [/^mix (credo|deps\.unlock --check-unused) /, "lint"],
      [/^mix dialyzer (?!.*--plt)/, "types"],
      [/^mix compile (?=.*--warnings-as-errors)/, "build"],
    ],
  },
  {
    ...{ marker: "gradlew", setup: null, test: "./gradlew test", testTasks: ["build", "check", "test"] },
    tools: [[/^\.\/gradlew (lint\w*|detekt|\w+Check) (?=(-\S+ )*$)/, "lint"]],
  },
  { ...MAVEN, marker: "mvnw", test: "./mvnw -B test" },
  { ...MAVEN, marker: "pom.xml", test: "mvn -B test" },
];

export function planToolchain(files: RepoFiles, ci: readonly string[]): Project | null {
  const toolchain = TOOLCHAINS.find(({ marker }) => files.has(marker));
  if (!toolchain) return null;
  const { marker, setup, tools } = toolchain;
  const testRuns = ci.filter((command) => runsTests(command, toolchain));
  const test: Step = { kind: "test", name: marker, command: planTest(toolchain, testRuns) };
  const fromCi = (command: string): Step | null => {
    if (testRuns.includes(command)) return test;
    // gofmt exits with 0 whatever it finds.
    if (marker === "go.mod" && /\bgofmt (-s )?-[ld]\b/.test(command))
      return { kind: "format", name: "gofmt", command: 'test -z "$(gofmt -l .)"' };
    return parseToolStep(command, tools);
  };
  return { setup, fromCi, fromFiles: [test] };
}

function runsTests(command: string, { test, testTasks = ["test"] }: Toolchain): boolean {
  const [program, ...words] = (asPlainWords(command) ?? command).split(" ");
  const plainName = (name = ""): string => name.replace(/^\.\/(mvn|gradle)w$/, "$1");
  // A workflow that also builds for other systems has the program's name in a variable.
  const isTheTool = /^\$\w+$/.test(program ?? "") || plainName(program) === plainName(test.split(" ")[0]);
  return isTheTool && testTasks.some((task) => words.includes(task));
}

function planTest({ test, testFlags = [], testTasks = [] }: Toolchain, testRuns: string[]): string {
  const words = testRuns.flatMap((command) => command.split(" "));
  // Maven's `install` is `verify`, followed by a copy into the home folder.
  const task = testTasks.find((it) => words.includes(it))?.replace("install", "verify") ?? "test";
  return test.replace("test", [task, ...testFlags.filter((flag) => words.includes(flag))].join(" "));
}

const RUBY_TOOLS: Tool[] = [[/^(rubocop|standardrb|brakeman|rake (rubocop|standard|lint)) /, "lint"]];

export function planRuby(files: RepoFiles): Project | null {
  const gemfile = files.get("Gemfile");
  if (gemfile === undefined) return null;
  const prefix = "bundle exec ";
  const testStep = (task: string): Step => ({ kind: "test", name: task, command: prefix + task });
  const fromCi = (command: string): Step | null => {
    const bare = command.replace(/^(bundle exec |(\.\/)?bin\/)/, "");
    const task = /^(rspec|rake (test|spec)|rails test)(?= |$)|^rake$/.exec(bare)?.[0];
    return task ? testStep(task) : parseToolStep(bare, RUBY_TOOLS, prefix);
  };
  const lint = files.has(".rubocop.yml") && gemfile.includes("rubocop") ? "rubocop" : "";
  const test = files.has(".rspec") ? "rspec" : files.has("Rakefile") ? "rake test" : "";
  const setup = "bundle config set --local path vendor/bundle && bundle install";
  return { setup, fromCi, fromFiles: [lint, test].flatMap((command) => fromCi(command) ?? []) };
}
