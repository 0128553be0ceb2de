import { existsSync, mkdirSync, truncateSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { bash, commit, hang, write } from "../support/model/turns.ts";
import { startPhone } from "../support/phone.ts";
import { LAUNCHER } from "../support/ralph-command.ts";
import { APP, done } from "../support/scene.ts";
import { shellOnSmallDisk } from "../support/small-disk.ts";
import { quickTest as test } from "../support/world.ts";

const RALPH = `node "${LAUNCHER}"`;
const RUN = `${RALPH} run --now`;
const fill = (file: string) => `mkdir -p "${dirname(file)}"; cat /dev/zero > "${file}" || true`;

async function onSmallDisk({ ralph, owner }) {
  const phone = await startPhone();
  ralph.configure({ sandbox: { mode: "off" }, notify: { webhook: phone.url, quiet: "never" } });
  await owner.pushes(APP, "main", { ".gitignore": "*.o\n", "kept.o": "tracked, though ignored\n" });
  await owner.filesReadyIssue("Export a bundle");
  return { shell: shellOnSmallDisk(ralph), bodies: () => phone.alerts().map(({ body }) => body) };
}

test("a disk that is full from the start is told once and shown, and a nearly full one holds jobs", async ({
  scene,
}) => {
  const { ralph, owner, agent } = scene;
  const { shell, bodies } = await onSmallDisk(scene);
  const filler = join(ralph.state, "filler");
  await shell(`(${fill(filler)})`);
  for (const output of [await shell(RUN), await shell(RUN)]) expect(output).toMatch(/exit 1\n$/);
  expect(bodies()).toEqual([expect.stringContaining("the disk is full")]);
  expect(await shell(`${RALPH} status --json`)).toMatch(/"state": ?"error".*the disk is full.*exit 0/s);

  await shell(`truncate -s -700K "${filler}"`);
  expect(await shell(`${RUN} --json`)).toMatch(/"reason":"disk-full".*Free some space.*exit 1/s);
  expect(await shell(`${RALPH} status`)).toMatch(/^The last run had a failure: The disk is nearly full/);
  expect([agent.sessions(), bodies().length]).toEqual([0, 1]);

  // Now it is ralph's own cache that takes the space.
  await shell(`mkdir -p "${ralph.state}/caches/R_1" && mv "${filler}" "${ralph.state}/caches/R_1/"`);
  agent.commits("bundle.ts");
  expect(await shell(RUN)).toMatch(/exit 0\n$/);
  expect(await owner.pulls(APP)).toHaveLength(1);
  await shell(`(${fill(filler)})`);
  await shell(RUN);
  expect(bodies().filter((body) => body.includes("the disk is full"))).toHaveLength(2);
});

test("a session that fills the disk loses only its build output", async ({ scene }) => {
  const { owner, agent } = scene;
  const { shell, bodies } = await onSmallDisk(scene);
  agent.does(commit("bundle.ts"), write("new/draft.ts", "\n"), bash(fill("new/build/all.js")), done());
  expect(await shell(RUN)).toMatch(/exit 0\n$/);
  const files = await owner.files(APP, "ralph/1-export-a-bundle");
  expect(files).toEqual([".gitignore", "README.md", "bundle.ts", "kept.o", "new/draft.ts"]);
  expect([agent.sessions(), bodies()[0]]).toEqual([1, expect.stringContaining("The disk became full")]);
});

test("the ignored files of a killed run's workspace make way, and its work is kept", async ({ scene }) => {
  const { owner, agent } = scene;
  const { shell } = await onSmallDisk(scene);
  const working = hang();
  agent.does(commit("bundle.ts"), write("draft.ts", "\n"), bash(fill("huge.o")), working);
  await shell(`${RUN} >/dev/null 2>&1 & true`);
  await working.reached;
  await shell("kill -9 $!; wait");
  agent.commits("rest.ts");
  expect(await shell(RUN)).toMatch(/exit 0\n$/);
  const files = await owner.files(APP, "ralph/1-export-a-bundle");
  expect(files).toEqual([".gitignore", "README.md", "bundle.ts", "draft.ts", "kept.o", "rest.ts"]);
});

test("caches are kept to their cap, the most recently used first, and go when unused for a month", async ({
  ralph,
  clock,
}) => {
  await ralph.runs();
  clock.advance("25h");
  const caches = { recent: [6, 1], older: [6, 2], small: [0, 3], unused: [0, 40] };
  const files = Object.entries(caches).map(([name, [gigabytes, days]]) => {
    const file = join(ralph.state, "caches", name, "open/npm/content");
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, "");
    // A file with a hole takes no space.
    truncateSync(file, gigabytes * 1024 ** 3);
    utimesSync(file, 0, clock.now() / 1000 - days * 86_400);
    return file;
  });
  await ralph.runs();
  expect(files.slice(1).map(existsSync)).toEqual([false, true, false]);
});

test("a damaged database is told once", async ({ ralph }) => {
  const phone = await startPhone();
  ralph.configure({ notify: { webhook: phone.url } });
  mkdirSync(ralph.state, { recursive: true });
  writeFileSync(join(ralph.state, "ralph.db"), "damaged ".repeat(1000));
  await ralph.failsToRun();
  await ralph.failsToRun();
  expect(phone.alerts()).toMatchObject([{ body: expect.stringContaining("is damaged") }]);
});
