import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test as base, expect } from "vitest";
import { person } from "../person.ts";
import { startStandIn } from "../standin.ts";
import { GIT_ENV } from "../world/bare-repo.ts";

export const APP = "acme/app";
export const LINES = Array.from({ length: 20 }, (_, index) => `line ${index + 1}\n`).join("");

async function makeWorld(dir) {
  const clock = { now: Date.parse("2026-03-02T20:00:00.750Z") };
  const github = await startStandIn({ dir, now: () => clock.now });
  const [owner, stranger] = [person(github, "owner"), person(github, "stranger")];
  await owner.createsRepo(APP, { files: { "README.md": "# app\n", "src/a.txt": LINES } });

  /** A program's request, as opposed to a person's. */
  async function send(method, path, body = undefined, { as = "owner", headers = {}, ...init } = {}) {
    const authorization = as ? { authorization: `token token-${as}` } : {};
    const options = { method, body: JSON.stringify(body), headers: { ...authorization, ...headers }, ...init };
    const response = await fetch(new URL(path, github.apiUrl), { redirect: "manual", ...options });
    const text = await response.text();
    const json = response.headers.get("content-type")?.includes("json");
    return { status: response.status, headers: response.headers, body: json ? JSON.parse(text) : text };
  }
  const ask = async (query, options = {}) => (await send("POST", "/graphql", { query }, options)).body;
  async function inRepo(fields, options = {}) {
    const { data, errors } = await ask(`{ repository(owner: "acme", name: "app") { ${fields} } }`, options);
    expect(errors).toBeUndefined();
    return data.repository;
  }
  const remote = (login, repo = APP) => github.cloneUrl(repo).replace("//", `//x:token-${login}@`);
  const git = (...args) =>
    new Promise((resolve) => {
      const identity = ["-c", "user.name=owner", "-c", "user.email=owner@example.com"];
      execFile("git", [...identity, ...args], { cwd: dir, env: GIT_ENV }, (error, out, said) =>
        resolve({ ok: !error, out, said }),
      );
    });
  async function openPull(branch = "topic", changes = { "src/a.txt": LINES.replace("line 10", "ten") }, details = {}) {
    await owner.pushes(APP, branch, changes);
    return owner.opensPull(APP, branch, details);
  }
  return { dir, clock, github, owner, stranger, send, ask, inRepo, remote, git, openPull };
}

/** A test on a fresh stand-in that has the public repository acme/app, and that must end with no problems. */
export function test(name, story: (world: Awaited<ReturnType<typeof makeWorld>>) => Promise<void>) {
  base(name, async () => {
    const dir = mkdtempSync(join(tmpdir(), "standin-"));
    const world = await makeWorld(dir);
    try {
      await story(world);
    } finally {
      await world.github.close();
      rmSync(dir, { recursive: true, force: true });
      expect(world.github.problems).toEqual([]);
    }
  });
}
