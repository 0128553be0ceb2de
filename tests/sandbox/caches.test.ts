import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inSandbox } from "../../src/sandbox/sandbox.ts";
import { findProgram } from "../../src/system/program.ts";
import { workspacePolicy } from "../../src/workspace/repository.ts";
import { testWorld } from "../workspace/fixture.ts";
import { write } from "../workspace/world.ts";

/** Before 0.11, bubblewrap has no overlays. */
const OLD_BWRAP = `#!/bin/sh
case " $* " in *" --overlay"*) echo "bwrap: Unknown option --overlay-src" >&2; exit 1;; esac
exec ${findProgram("bwrap", process.env.PATH)} "$@"
`;

test.for(["this machine's", "an old"])(
  "with %s bubblewrap, what a step writes to a cache stays in its workspace",
  async (age) => {
    const world = await testWorld();
    if (age === "an old") write(world.root, { "bin/bwrap": OLD_BWRAP }, 0o755);
    const open = (name) =>
      world.workspace({ name, variables: { PATH: `${join(world.root, "bin")}:${world.env.PATH}` } });
    const show = "cd; tail .m2/repository/* .cache/* 2>/dev/null | tr -d '\\n='";
    const first = await open("1");
    await world.does(first, "cd ~/.m2/repository; echo sound >a.jar; echo sound >b.jar", { step: { isTrusted: true } });
    const sound = await world.does(first, show);

    await world.does(first, "cd; echo patched >>.m2/repository/a.jar; rm .m2/repository/b.jar; echo planted >.cache/c");

    expect(sound).toMatch(/a\.jar <sound.*b\.jar <sound$/);
    expect(await world.does(first, show)).toMatch(/a\.jar <soundpatched> \.cache\/c <planted$/);
    expect(await world.does(await open("2"), show)).toBe(sound);
  },
);

test("setup on the base leaves the caches alone while another job is reading them", async () => {
  const world = await testWorld();
  const [reader, writer] = [await world.workspace(), await world.workspace({ name: "2" })];
  const fill = () => world.does(writer, "touch ~/.cache/new", { step: { isTrusted: true } });
  await inSandbox(workspacePolicy(reader), {}, (sandbox) =>
    sandbox.wrap({ command: "true", args: [], cwd: reader.tree }).then(fill),
  );
  expect(readdirSync(join(world.cacheDir, "xdg"))).toEqual([]);
  await fill();
  expect(readdirSync(join(world.cacheDir, "xdg"))).toEqual(["new"]);
});
