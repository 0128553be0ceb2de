import picomatch from "picomatch";
import { fieldsOf, parseFields, textOf } from "../../../system/json-fields.ts";
import { asPlainWords, parseScriptStep, parseToolStep, type Scripts, type Tool } from "./parse-command.ts";
import { splitScript } from "./parse-workflows.ts";
import { type Project, type RepoFiles, RUNS_ALL, type Step } from "./project.ts";

const TOOLS: Tool[] = [
  // Each project that is named is a check of its own.
  [/^(tsc|vue-tsc|svelte-check) (.*?(-p|--project) \S+ )?/, "types"],
  // With any other argument, a runner might do only some of the tests, or rewrite snapshots.
  [/^(vitest run|jest|mocha) (?=(--(ci|coverage) )*$)/, "test"],
  [/^(eslint|oxlint|stylelint|knip|biome (ci|check|lint)) /, "lint"],
  [/^prettier (?=(.* )?(--check|-c|--list-different|-l) )/, "format"],
];

/** The usual names of scripts that check. Of each group, the first that the repo has is taken. */
const USUAL_SCRIPTS = [
  ["format:check", "format-check", "check-format", "check:format", "fmt:check", "prettier:check"],
  ["lint", "lint:check", "check"],
  ["typecheck", "type-check", "check-types", "check:types", "types:check", "test:types", "tsc"],
  ["build"],
  ["test", "test:ci", "test:unit", "test:run"],
];

export function planNode(files: RepoFiles): Project | null {
  const manifest = parseFields(files.get("package.json") ?? "");
  if (!manifest) return null;
  const { setup, test, run, exec } = planManager(files);
  const scripts = parseScripts(fieldsOf(manifest.scripts));
  const scriptStep = (name: string): Step | null =>
    parseScriptStep(name, name === "test" ? test : `${run} ${name}`, scripts);
  /** A script calls tools by their bare names, and can start several scripts at once. */
  const asInWorkflow = (command: string): string[] => {
    if (/^(npm|npx|pnpm|yarn|bunx?|node|make) |^\.\//.test(command)) return [command];
    const called = listCalledScripts(command, [...scripts.keys()]);
    return called.length > 0 ? called.map((name) => `${run} ${name}`) : [`${exec} ${command}`];
  };
  return {
    setup,
    fromCi(command) {
      const script =
        /^(?:npm|pnpm|yarn|bun(?= run)|node(?= --run))(?: -s| --silent)?(?: run| run-script| --run)? ([\w:.-]+)(.*)/;
      const [, name, rest = ""] = script.exec(asPlainWords(command) ?? "") ?? [];
      // These run the scripts of other folders, which init does not read.
      if (/ (--workspaces?|-ws?|--filter|--recursive|-r)\b/.test(rest)) return null;
      // Of CI's arguments only this one is kept: it makes the check stricter, and the others mostly shape its output.
      const limit = /--max-warnings[ =]\d+/.exec(rest)?.[0];
      const step = name && scripts.has(name) ? scriptStep(name) : undefined;
      if (step && limit) return { ...step, command: `${step.command}${run === "npm run" ? " --" : ""} ${limit}` };
      if (step !== undefined) return step;
      if (command === "bun test") return { kind: "test", name: command, command };
      const tool = /^(?:npx|bunx|npm exec|pnpm(?: exec)?|yarn(?: run| exec)?)(?: --[\w-]*)* (.*)/.exec(command)?.[1];
      return tool ? parseToolStep(tool, TOOLS, `${exec} `) : null;
    },
    partsOf(command) {
      // Without `run`, npm's `ci` installs.
      const name = /^(?:(?:npm|pnpm|yarn|bun) run|pnpm|yarn) (\w+)$/.exec(command)?.[1] ?? "";
      const script = RUNS_ALL.includes(name) && scripts.get(name);
      if (!script) return null;
      return splitScript(script.body, ".").flatMap((part) =>
        asInWorkflow(part.command).map((command) => ({ ...part, command })),
      );
    },
    fromFiles: USUAL_SCRIPTS.flatMap((names) => names.map(scriptStep).find((step) => step !== null) ?? []),
  };
}

function planManager(files: RepoFiles): { setup: string; test: string; run: string; exec: string } {
  if (files.has("pnpm-lock.yaml"))
    return { setup: "pnpm install --frozen-lockfile", test: "pnpm test", run: "pnpm run", exec: "pnpm exec" };
  if (files.has("bun.lock") || files.has("bun.lockb"))
    return { setup: "bun install --frozen-lockfile", test: "bun run test", run: "bun run", exec: "bunx" };
  if (files.has("yarn.lock")) {
    const setup = `yarn install ${files.has(".yarnrc.yml") ? "--immutable" : "--frozen-lockfile"}`;
    return { setup, test: "yarn test", run: "yarn run", exec: "yarn run" };
  }
  const isLocked = files.has("package-lock.json") || files.has("npm-shrinkwrap.json");
  return {
    setup: isLocked ? "npm ci" : "npm install --no-package-lock",
    test: "npm test",
    run: "npm run",
    exec: "npx",
  };
}

function parseScripts(written: Readonly<Record<string, unknown>>): Scripts {
  // `npm init` writes a test script that only fails.
  const names = Object.keys(written).filter((name) => /^(?!.*no test specified)./s.test(textOf(written[name]) ?? ""));
  return new Map(
    names.map((name) => {
      const body = textOf(written[name]) ?? "";
      const hooks = names.filter((other) => other === `pre${name}` || other === `post${name}`);
      return [name, { body, calls: [...hooks, ...listCalledScripts(body, names)] }];
    }),
  );
}

/** Script runners take names, globs such as `lint:*`, and in pnpm's case a prefix such as `/^lint:/`. */
function listCalledScripts(body: string, names: string[]): string[] {
  const calls = body.match(/\b(?:npm|pnpm|yarn|bun|node --run|run-[sp]|npm-run-all2?|concurrently)\b[^&;|]*/g) ?? [];
  const words = calls.flatMap((call) => call.split(/[\s"']+/).slice(1)).filter(Boolean);
  const globs = words.map((word) => word.replace(/^(npm|pnpm|yarn):/, "").replace(/^\/\^([\w:-]+).*\/$/, "$1*"));
  return names.filter(
    picomatch(
      globs.filter((glob) => /^[\w:.*-]+$/.test(glob)),
      { dot: true },
    ),
  );
}
