import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export const story = (id, fields = {}) => ({
  id,
  title: `Story ${id}`,
  acceptanceCriteria: ["`npm test` passes"],
  passes: false,
  ...fields,
});
export const prdOf = (userStories, branchName = "ralph/cart") =>
  `${JSON.stringify({ project: "Shop", branchName, userStories }, null, 2)}\n`;

/** A repository on main with these files committed. */
export function makeCheckout(root: string, files: Record<string, string> = {}) {
  const env = { PATH: "/usr/local/bin:/usr/bin:/bin", HOME: root };
  const git = (...args: string[]) => execFileSync("git", args, { cwd: root, env, encoding: "utf8" }).trimEnd();
  const write = (path: string, text: string) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  };
  const read = (path: string) => (existsSync(join(root, path)) ? readFileSync(join(root, path), "utf8") : null);
  const commit = () => {
    git("add", "-A");
    git("commit", "-q", "--allow-empty", "-m", "By hand");
  };
  git("init", "-q", "-b", "main");
  write(".git/config", `${read(".git/config")}[user]\n\tname = owner\n\temail = owner@example.com\n`);
  // Stories run ralph in its HOME.
  write(".git/info/exclude", "/.*\n!/.last-branch\n");
  for (const [path, text] of Object.entries(files)) write(path, text);
  commit();
  return { root, git, write, read, commit };
}
