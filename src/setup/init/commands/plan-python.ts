import { parseToolStep, type Tool } from "./parse-command.ts";
import type { Project, RepoFiles, Step } from "./project.ts";

const TOOLS: Tool[] = [
  [/^(ruff format|black|isort) /, "format"],
  [/^(ruff check|flake8|pylint) /, "lint"],
  [/^(mypy|pyright|basedpyright|ty check) /, "types"],
];

/** What CI puts before a tool's name. */
const RUNNER = /^((uv|poetry) run( --(group|extra|python|with) \S+| --[\w=.-]+)* |uvx |pipx run )?(python3? -m )?/;

export function planPython(files: RepoFiles, ci: readonly string[]): Project | null {
  const pyproject = files.get("pyproject.toml") ?? "";
  const requirements = ["requirements.txt", "requirements-dev.txt"].filter((name) => files.has(name));
  const locker = files.has("uv.lock") ? "uv" : files.has("poetry.lock") ? "poetry" : null;
  if (!locker && requirements.length === 0 && !/^\[project\]/m.test(pyproject)) return null;
  const declared = [pyproject, ...requirements.map((name) => files.get(name))].join("\n");
  const isDeclared = (tool: string): boolean => new RegExp(`(^|["'])${tool}(?![\\w.-])`, "m").test(declared);
  const prefix = locker ? `${locker} run ` : ".venv/bin/";
  const toolStep = (command: string): Step | null => {
    const step = parseToolStep(command.replace(RUNNER, ""), TOOLS, prefix);
    // pip is told to install what is missing. A lock file is left as it is.
    return step && (!locker || isDeclared(toolOf(step))) ? forWorkspace(step) : null;
  };
  const test: Step = { kind: "test", name: "pytest", command: `${prefix}pytest` };
  const fromCi = (command: string): Step | null =>
    /^pytest( |$)/.test(command.replace(RUNNER, "")) ? test : toolStep(command);
  const configured = [
    ...(/^\[tool\.ruff/m.test(pyproject) || files.has("ruff.toml") ? ["ruff check"] : []),
    // Without `files`, only its caller knows what mypy is meant to check.
    ...(/^\[tool\.mypy\](\n(?!\[).*)*?\nfiles ?=/m.test(pyproject.replaceAll("\r", "")) ? ["mypy"] : []),
  ].flatMap((command) => toolStep(command) ?? []);
  const fromFiles = [
    ...configured.filter((step) => isDeclared(toolOf(step))),
    ...(declared.includes("pytest") ? [test] : []),
  ];
  const tools = new Set([...ci.flatMap((command) => fromCi(command) ?? []), ...fromFiles].map(toolOf));
  return {
    setup: locker ? planLockedSetup(locker, ci) : planPipSetup(requirements, [...tools], ci),
    fromCi,
    fromFiles,
  };
}

function toolOf({ name }: Step): string {
  return name.split(" ")[0] ?? name;
}

/** A config can make ruff rewrite files, and flake8 would look through the workspace's environment too. */
function forWorkspace(step: Step): Step {
  const flag = { "ruff check": "--no-fix", flake8: "--extend-exclude .venv" }[step.name];
  return flag && !step.command.includes(flag) ? { ...step, command: `${step.command} ${flag}` } : step;
}

/** With the extras and groups that CI installs, since the checkers may be among them. */
function planLockedSetup(locker: "uv" | "poetry", ci: readonly string[]): string {
  const installs = ci.filter((command) => /^(uv sync|poetry (install|sync)) /.test(command));
  const flags = installs.flatMap(
    (it) => it.match(/ --(all-(extras|groups)|(extras?|group|with)[ =][\w,-]+)(?= |$)/g) ?? [],
  );
  const wanted = [...new Set(flags)];
  // uv refuses to be given some extras together with all of them.
  const extras = wanted.filter((flag) => !(wanted.includes(" --all-extras") && flag.startsWith(" --extra"))).join("");
  if (locker === "uv") return `uv sync --locked${extras}`;
  // The sandbox's home is new for each command, so the environment has to live in the checkout.
  return `poetry config --local virtualenvs.in-project true && poetry install${extras}`;
}

function planPipSetup(requirements: string[], tools: string[], ci: readonly string[]): string {
  const extras = ci.map((command) => /\bpip install .*\.(\[[\w,-]+\])/.exec(command)?.[1]).find(Boolean);
  const project = extras ? [`-e '.${extras}'`] : requirements.length === 0 ? ["-e ."] : [];
  const wanted = [...requirements.map((name) => `-r ${name}`), ...project, ...tools];
  return `python3 -m venv .venv && .venv/bin/pip install ${wanted.join(" ")}`;
}
