import { execSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { makePictureFolder, savePictures } from "../../../src/job/stages/pictures.ts";
import { Secrets } from "../../../src/system/secrets.ts";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const refused = (why) => ({ kind: "failed", problem: expect.stringContaining(why) });

test.for([
  ["a picture", "cp ../real.png a.png", "a.png", { kind: "saved" }],
  ["no picture", "echo '<svg/>' > a.png", "a.png", refused("It is not a PNG")],
  ["a link", "ln -s ../real.png a.png", "a.png", refused("It is not a file in the folder")],
  ["outside the folder", "true", "../real.png", refused("It is not a file in the folder")],
  ["too large", "cp ../real.png a.png; truncate -s 11M a.png", "a.png", refused("It is larger than 10 MB")],
  ["hiding a secret", "cp ../real.png a.png; echo made-up-token >> a.png", "a.png", refused("It holds a secret")],
])("a file that is %s", ([, make, file, expected]) => {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "ralph-pictures-")));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  writeFileSync(join(dir, "real.png"), PNG, "base64");
  execSync(make, { cwd: makePictureFolder({ dir }) });
  const secrets = new Secrets();
  secrets.add("made-up-token");
  expect(savePictures([{ file, caption: "Home" }], { dir }, { logs: dir, secrets })).toMatchObject([expected]);
});
