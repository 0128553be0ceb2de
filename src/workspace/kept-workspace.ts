import { basename, join } from "node:path";
import { splitNul } from "../git/run-git.ts";
import type { Workspace } from "./record.ts";
import type { RepoRuntime } from "./repo-runtime.ts";
import { workspaceGit } from "./repository.ts";
import { listDifferences } from "./trees.ts";
import { type Checkout, type Prepared, prepareWorkspace, type Trial, tryIn } from "./trials.ts";
import { copyFiles, ignorePattern, removeWorkspace } from "./workspace.ts";

const DEPENDENCY_FOLDERS = ["node_modules", ".venv", "venv", "vendor", ".bundle", ".yarn"];

/**
 * A workspace that stays after a command has passed in it, so that another commit can be tried without a second `setup`.
 * It stays only if `setup` put nothing but dependencies into the checkout. What it built would belong to the first commit.
 */
export class KeptWorkspace {
  readonly #repo: RepoRuntime;
  readonly #checkout: Checkout;
  #kept: { prepared: Prepared; dependencies: string[] } | null = null;

  constructor(repo: RepoRuntime, checkout: Checkout) {
    this.#repo = repo;
    this.#checkout = checkout;
  }

  /** Runs `setup` and then `command` on the first commit. */
  async tryFirst(command: string): Promise<Trial> {
    try {
      const prepared = await prepareWorkspace(this.#repo, this.#checkout);
      const copies = Object.keys(this.#repo.config.copy);
      const dependencies = prepared.failure ? null : await listDependencyFolders(prepared.workspace, copies);
      const trial = await tryIn(prepared, this.#repo, this.#checkout.name, command);
      if (trial.kind === "passed") this.#kept = dependencies && { prepared, dependencies };
      return trial;
    } finally {
      if (!this.#kept) await this.remove();
    }
  }

  /** Runs `command` on another commit. Null if the workspace was not kept, or does not suit that commit. `name` names the log. */
  async tryAnother(commit: string, command: string, name: string): Promise<Trial | null> {
    if (!this.#kept) return null;
    const { prepared, dependencies } = this.#kept;
    const { workspace } = prepared;
    const git = workspaceGit(workspace, workspace.signal);
    const excludes = dependencies.map((folder) => `--exclude=${ignorePattern(folder)}`);
    try {
      if (await holdsCopies(workspace, dependencies, this.#checkout.start, commit)) return null;
      await git(["reset", "--quiet", "--hard", commit]);
      await git(["clean", "--quiet", "-ffdx", ...excludes]);
      await copyFiles(workspace, this.#repo.config.copy);
    } catch {
      // The last command may have left anything behind, such as a folder that cannot be written to.
      await this.remove();
      return null;
    }
    return tryIn(prepared, this.#repo, name, command);
  }

  remove(): Promise<void> {
    this.#kept = null;
    return removeWorkspace(join(this.#repo.workspaces, this.#checkout.name));
  }
}

/** Whether `setup` copied a file that differs between the commits into the dependencies, as `pip install .` does. */
async function holdsCopies(workspace: Workspace, folders: string[], first: string, other: string): Promise<boolean> {
  if (folders.length === 0) return false;
  const git = workspaceGit(workspace, workspace.signal);
  const changed = (await listDifferences(git, other, first)).map(({ to }) => to);
  const names = new Set(changed.map(({ path }) => basename(path)));
  const installed = await git(["ls-files", "-z", "--others", "--", ...folders.map((path) => `:(literal)${path}`)]);
  const namesakes = splitNul(installed.stdout).filter((path) => names.has(basename(path)));
  if (namesakes.length === 0) return false;
  const ids = await git(["hash-object", "--stdin-paths"], { input: namesakes.join("\n") });
  return changed.some(({ id }) => ids.stdout.includes(id));
}

/** The folders that `setup` installed into. Null if it changed the checkout in any other way. */
async function listDependencyFolders(workspace: Workspace, copies: readonly string[]): Promise<string[] | null> {
  const git = workspaceGit(workspace, workspace.signal);
  const { stdout } = await git(["status", "--porcelain", "-z", "--no-renames", "--ignored=matching"]);
  const paths = splitNul(stdout)
    .map((entry) => entry.slice("!! ".length).replace(/\/$/, ""))
    .filter((path) => !copies.includes(path));
  return paths.every((path) => DEPENDENCY_FOLDERS.includes(basename(path))) ? paths : null;
}
