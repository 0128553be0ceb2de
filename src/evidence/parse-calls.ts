import { posix } from "node:path";
import { parse as parseJson } from "jsonc-parser";

/** A file that a command uses. `path` is from the root of the repo, and so is `cwd`, the folder that it runs in. */
export type Call = { path: string; cwd: string } & (
  | { kind: "script" | "config" }
  /** `names` are the targets of a Makefile or justfile, or the scripts of a manifest. No target means the first. */
  | { kind: "targets" | "package-scripts"; names: string[] }
);

const WRAPPER =
  /^(if|then|else|do|!|env|exec|time|command|nice|xvfb-run|cross-env|npx|bunx|bundle|uv|poetry|pipenv|pdm|run|-.*|\w+=.*)$/;
const INTERPRETER = /^(\.|source|(ba|da|z)?sh|pwsh|node|tsx|ts-node|zx|deno|bun|python[\d.]*|ruby|php|perl)$/;
const PACKAGE_RUNNER = /^(npm|pnpm|yarn|bun|composer|npm-run-all|run-s|run-p)$/;
const FOLDER_OPTION = /^(-C|--directory|--prefix|--dir|--cwd)$/;
const CONFIG_OPTION = /^(-c|--config|--configuration|--rcfile|--settings|-r|--require|--import|--bootstrap)$/;
/** `verify` may run the product itself, which does not make it a part of the harness. */
const PRODUCT = /(^|\/)(src|lib|app|cmd|dist|build|node_modules|vendor)\/(?!.*\.(ba)?sh$)/;
const TASK_FILES: Record<string, string[]> = {
  make: ["GNUmakefile", "makefile", "Makefile"],
  just: ["justfile", "Justfile", ".justfile"],
};
const LONGEST_COMMAND = 2000;
const LONGEST_FOLDER = 200;

/** The files that shell commands run. Words are split, not evaluated, so a path that is computed is missed. */
export function parseCalls(commands: string, startIn: string): Call[] {
  let cwd = startIn;
  return commands
    .replace(/\\\r?\n/g, " ")
    .split("\n")
    .filter((line) => !line.trimStart().startsWith("#"))
    .flatMap((line) => withoutVariables(line.slice(0, LONGEST_COMMAND)).split(/[;&|()`]/))
    .flatMap((command) => {
      const words = command.replace(/["']/g, "").split(/\s+/);
      const all = words.filter(Boolean).flatMap((word) => (word.startsWith("--") ? word.split("=") : [word]));
      const start = all.findIndex((word) => !WRAPPER.test(word));
      const [program = "", ...args] = start < 0 ? [] : all.slice(start);
      // A `cd` may have ended with its subshell, so both folders are tried.
      if (program !== "cd") return [...new Set([cwd, startIn])].flatMap((folder) => callsOf(program, args, folder));
      if (args[0] && !/[$~]|^\//.test(args[0])) cwd = posix.join(cwd, args[0]).slice(0, LONGEST_FOLDER);
      return [];
    })
    .filter(({ path }) => !/^(\.\.|\/)|[$*\0]|^\.\/?$/.test(path));
}

/** A variable before a slash is taken for the root of the repo, and any other but `$(MAKE)` for nothing. */
function withoutVariables(line: string): string {
  return line
    .replace(/\$[({]MAKE[)}]/g, "make")
    .replace(/\$(\w{1,40}|[({]\w{1,40}[)}])("?\/)?/g, (_all, _name, slash) => (slash ? "./" : ""));
}

function callsOf(program: string, args: string[], cwd: string): Call[] {
  const after = (option: RegExp): string[] => args.filter((_, index) => option.test(args[index - 1] ?? ""));
  const operands = args.filter((arg) => !/^-|=|^\d+$/.test(arg));
  const folder = posix.join(cwd, after(FOLDER_OPTION)[0] ?? ".");
  if (Object.hasOwn(TASK_FILES, program)) {
    const named = after(/^(-f|--file|--justfile)$/);
    const names = operands.filter((it) => !named.includes(it) && !after(FOLDER_OPTION).includes(it));
    const files = named.length > 0 ? named : (TASK_FILES[program] ?? []);
    return files.map((file) => ({ kind: "targets", path: posix.join(folder, file), cwd: folder, names }));
  }
  const configs = after(CONFIG_OPTION).filter((arg) => /\.\w+$/.test(arg));
  const script = INTERPRETER.test(program)
    ? operands.find((arg) => arg !== "run" && !configs.includes(arg) && !args.includes("-m"))
    : undefined;
  const scripts = [program.includes("/") ? program : "", script && /[./]/.test(script) ? script : ""];
  const calls: Call[] = [
    ...scripts.filter((it) => it && !it.startsWith("/")).map((it) => fileCall("script", it, cwd)),
    ...configs.map((it) => fileCall("config", it, cwd)),
  ].filter(({ path }) => !PRODUCT.test(path));
  // In `sh -c "make check"`, the arguments are a command.
  if (/^(ba|da|z)?sh$/.test(program) && /^-\w*c$/.test(args[0] ?? ""))
    return callsOf(args[1] ?? "", args.slice(2), cwd);
  if (!PACKAGE_RUNNER.test(program)) return calls;
  const path = posix.join(folder, program === "composer" ? "composer.json" : "package.json");
  const names = operands.map((name) => (name === "t" ? "test" : name));
  return [...calls, { kind: "package-scripts", path, cwd: folder, names }];
}

function fileCall(kind: "script" | "config", name: string, cwd: string): Call {
  return { kind, path: posix.join(cwd, name), cwd };
}

/** The files that a called file uses in turn. */
export function parseNextCalls(call: Call, text: string): Call[] {
  switch (call.kind) {
    case "script": {
      const isShell = /\.(ba|z)?sh$/.test(call.path) || /^#!.{0,40}sh\b/.test(text);
      const here = posix.relative(`/${call.cwd}`, `/${posix.dirname(call.path)}`) || ".";
      const placed = text.replace(/\$\(dirname [^()]{1,40}\)"?\//g, () => `${here}/`);
      return isShell ? parseCalls(placed, call.cwd) : [];
    }
    case "config":
      return setUpFilesIn(text).map((name) => fileCall("config", name, posix.dirname(call.path)));
    case "targets":
      return [...includedBy(call, text), ...recipesOf(call.names, text).flatMap((it) => parseCalls(it, call.cwd))];
    case "package-scripts":
      return scriptsOf(call.names, text).flatMap((script) => parseCalls(script, call.cwd));
  }
}

function setUpFilesIn(config: string): string[] {
  const lists = config.match(/\b(setupFiles\w{0,10}|globalSetup)"?: {0,4}(\[[^\]]{0,500}|["'][^\n,]{0,200})/g) ?? [];
  return lists.flatMap((list) => list.replaceAll("<rootDir>", ".").match(/(?<=["'])[\w./-]+\.\w+(?=["'])/g) ?? []);
}

function includedBy(call: Call, makefile: string): Call[] {
  const names = [...makefile.matchAll(/^-?include (.*)/gm)].flatMap(([, list = ""]) => list.trim().split(/\s+/));
  return names
    .filter((name) => /^\w[\w./-]*$/.test(name))
    .map((name) => ({ ...call, path: posix.join(call.cwd, name) }));
}

/** The command lines of the targets, and of all that they depend on. */
function recipesOf(targets: readonly string[], makefile: string): string[] {
  const rules = new Map<string, { needs: string[]; lines: string[] }>();
  let open: string[] = [];
  for (const line of makefile.replace(/\\\r?\n/g, " ").split("\n")) {
    const [, names, needs = ""] = /^([^\s:#=][^:#=]*):(?!=):?(.*)/.exec(line.slice(0, LONGEST_COMMAND)) ?? [];
    if (names !== undefined) open = names.trim().split(/\s+/).slice(0, 20);
    for (const name of open) {
      const rule = rules.get(name) ?? { needs: [], lines: [] };
      if (names !== undefined) rule.needs.push(...needs.trim().split(/\s+/));
      else if (/^\s/.test(line)) rule.lines.push(line.replace(/^[\s@+-]+/, ""));
      rules.set(name, rule);
    }
  }
  const first = [...rules.keys()].filter((name) => !name.startsWith(".")).slice(0, 1);
  const reached = new Set(targets.length > 0 ? targets : first);
  for (const name of reached) for (const need of rules.get(name)?.needs ?? []) reached.add(need);
  return [...reached].flatMap((name) => rules.get(name)?.lines ?? []);
}

/** npm runs `pretest` and `posttest` with `test`. Composer writes a call of another script as `@name`. */
function scriptsOf(names: readonly string[], manifest: string): string[] {
  const isCalled = (script: string): boolean =>
    names.some((name) =>
      name.endsWith("*")
        ? script.startsWith(name.replace(/\*+$/, ""))
        : script.replace(/^(pre|post)/, "") === name || script === name,
    );
  return Object.entries(parseJson(manifest)?.scripts ?? {})
    .filter(([name]) => isCalled(name))
    .flatMap(([, script]) => [script].flat())
    .map((script) => String(script).replace(/^@(php )?/, (_, php) => php ?? "composer "));
}
