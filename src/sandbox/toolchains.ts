import { closeSync, existsSync, openSync, readSync, realpathSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { type Environment, findProgram } from "../system/program.ts";

/** Variables that say where a toolchain is installed. */
export const TOOLCHAIN_VARIABLES: readonly string[] = [
  "NVM_DIR",
  "FNM_DIR",
  "VOLTA_HOME",
  "MISE_DATA_DIR",
  "ASDF_DIR",
  "ASDF_DATA_DIR",
  "PYENV_ROOT",
  "RBENV_ROOT",
  "RUSTUP_HOME",
  "GOROOT",
  "JAVA_HOME",
  "DOTNET_ROOT",
  "ANDROID_HOME",
  "PLAYWRIGHT_BROWSERS_PATH",
];

// Never their parents: ~/.cargo, ~/.local/share and ~/.config hold registry tokens and keyrings.
const IN_HOME = [
  ".nvm",
  ".volta",
  ".asdf",
  ".tool-versions",
  ".pyenv",
  ".rbenv",
  ".rustup",
  ".cargo/bin",
  ".bun/bin",
  ".deno/bin",
  ".sdkman/candidates",
  ".local/bin",
  ".local/pipx/venvs",
  ".local/share/fnm",
  ".local/share/mise",
  ".local/share/pipx/venvs",
  ".local/share/pypoetry/venv",
  ".local/share/uv/python",
  ".local/share/uv/tools",
  ".cache/ms-playwright",
];

/** What the programs in a `bin` folder need from beside it. */
const BESIDE_BIN = ["lib", "lib64", "libexec", "include", "pyvenv.cfg"];

/**
 * The per-repo caches, and where in the sandbox's HOME each appears. Only these folders last: the logs and logins
 * that package managers write beside them, with setup's secrets in them, go when the command ends.
 */
export const CACHES: readonly { name: string; inHome: string; variable?: string }[] = [
  { name: "xdg", inHome: ".cache", variable: "XDG_CACHE_HOME" },
  { name: "npm", inHome: ".npm/_cacache", variable: "npm_config_cache" },
  { name: "yarn", inHome: ".yarn/berry" },
  { name: "bun", inHome: ".bun/install/cache", variable: "BUN_INSTALL_CACHE_DIR" },
  { name: "cargo-registry", inHome: ".cargo/registry" },
  { name: "cargo-git", inHome: ".cargo/git" },
  { name: "go", inHome: "go/pkg/mod", variable: "GOMODCACHE" },
  { name: "maven", inHome: ".m2/repository" },
  { name: "gradle", inHome: ".gradle/caches" },
  { name: "gradle-wrapper", inHome: ".gradle/wrapper" },
  { name: "nuget", inHome: ".nuget/packages", variable: "NUGET_PACKAGES" },
];

/** A relative entry would find programs in the checkout. */
export function pathEntries(env: Environment): string[] {
  return [...new Set((env.PATH ?? "").split(delimiter).filter(isAbsolute))];
}

export function listToolchains(env: Environment, home: string): string[] {
  const entries = pathEntries(env);
  const prefixes = entries.filter((entry) => basename(entry) === "bin" && dirname(entry) !== home).map(dirname);
  return [
    ...IN_HOME.map((path) => join(home, path)),
    ...TOOLCHAIN_VARIABLES.flatMap((name) => env[name] ?? []),
    ...entries,
    ...prefixes.flatMap((prefix) => BESIDE_BIN.map((name) => join(prefix, name))),
  ];
}

/** The Node that runs ralph, which need not be on PATH. The network's bridge runs on it inside the sandbox. */
export function listNodeNeeds(): string[] {
  return [process.execPath, join(dirname(process.execPath), "../lib")];
}

/** What an executable needs besides itself: its interpreter, and for a Node program its package and dependencies. */
export function listCommandNeeds(executable: string, path: string | undefined): string[] {
  const real = realpathSync(executable);
  const interpreter = readInterpreter(real, path);
  const needs = interpreter ? [interpreter] : [];
  const modules = /^.*?\/node_modules(?=\/)/.exec(real)?.[0];
  if (modules) return [...needs, modules];
  const root = interpreter && basename(interpreter) === "node" ? findPackage(dirname(real)) : null;
  return root ? [...needs, root, join(root, "node_modules")] : needs;
}

function readInterpreter(file: string, path: string | undefined): string | null {
  const start = Buffer.alloc(256);
  try {
    const descriptor = openSync(file, "r");
    readSync(descriptor, start);
    closeSync(descriptor);
  } catch {
    // A binary may be executable and not readable.
    return null;
  }
  const [, program, argument] = /^#![ \t]*(\/\S+)(?:[ \t]+(?:-S[ \t]+)?(\S+))?/.exec(start.toString("latin1")) ?? [];
  if (!program) return null;
  return basename(program) === "env" && argument ? findProgram(argument, path) : program;
}

function findPackage(folder: string): string | null {
  if (existsSync(join(folder, "package.json"))) return folder;
  return dirname(folder) === folder ? null : findPackage(dirname(folder));
}
