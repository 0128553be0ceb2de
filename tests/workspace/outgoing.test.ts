import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { findSecretInText, Secrets, withholdSecrets } from "../../src/system/secrets.ts";
import { parseSecretValues } from "../../src/workspace/file-contents.ts";
import { fetchMirror } from "../../src/workspace/mirror.ts";
import { checkOutgoing, copySecrets, describeFinding, squashUnpushed } from "../../src/workspace/outgoing.ts";
import { testWorld } from "./fixture.ts";
import { identity, PRIVATE_KEY, TOKEN, write } from "./world.ts";

const MARKERS = `${"<".repeat(7)} HEAD\na\n=======\nb\n${">".repeat(7)} main\n`;

async function unpushed(files?) {
  const world = await testWorld(files);
  await fetchMirror(world.mirror, { base: "main" });
  world.owner("git checkout -qb work");
  const check = (head, copy = {}) => {
    world.importWork();
    return checkOutgoing(world.mirror, { head, secrets: world.secrets, copy });
  };
  return { ...world, check };
}

const brief = (findings) => findings.map(({ kind, path, inTip }) => `${kind} ${path} ${inTip}`).sort();

test("each kind is found in messages, paths and contents, and never quoted", async () => {
  const { home, commit, check } = await unpushed();
  write(home, { "site.env": "COLOUR=a-shade-of-green\n" });
  const files = {
    "image.bin": Buffer.concat([Buffer.from([0, 255, 10]), Buffer.from(TOKEN)]),
    "wide.txt": Buffer.from(TOKEN, "utf16le"),
    [`${TOKEN}.txt`]: "",
    "account.json": JSON.stringify({ key: PRIVATE_KEY }),
    ".env.test": "edited",
    "renamed env": "COLOUR=a-shade-of-green\r\n",
    "merge.txt": MARKERS.replaceAll("\n", "\r\n"),
    "huge.bin": Buffer.alloc(51 * 1024 * 1024),
    "film.mp4": `version https://git-lfs.github.com/spec/v1\noid sha256:${"a".repeat(64)}\nsize 9\n`,
    "README.md": "Heading\n=======\nA key starts with -----BEGIN PRIVATE KEY-----.\n",
  };
  const findings = await check(commit(files, `Use ${TOKEN}`), { "./.env.test": join(home, "site.env") });
  expect(brief(findings)).toEqual([
    "conflict-markers merge.txt true",
    "copy-file .env.test true",
    "copy-file renamed env true",
    "huge-file huge.bin true",
    "lfs-pointer film.mp4 true",
    "private-key account.json true",
    "token [redacted].txt true",
    "token image.bin true",
    "token null false",
    "token wide.txt true",
  ]);
  expect(findings.map(describeFinding).join()).not.toContain(TOKEN);
  expect(findings.map(describeFinding).join()).not.toContain("`");
});

test("what the remote already has is not blamed on an edit, a rename or a merge, but what a merge adds is", async () => {
  const { mirror, owner, commit, check } = await unpushed({ "fixture.pem": PRIVATE_KEY, "sample.txt": MARKERS });
  owner("git checkout -q main");
  commit({ "theirs.pem": PRIVATE_KEY, "sample.txt": `first\n${MARKERS}` });
  await fetchMirror(mirror, { base: "main" });
  owner("git checkout -q work; git mv fixture.pem moved.pem");
  commit({ "sample.txt": `${MARKERS}last\n` });
  expect(await check(owner("git merge -q --no-edit main >&2; git rev-parse HEAD"))).toEqual([]);

  const evil = owner(`echo ${TOKEN} >extra; git add .; git commit -q --amend --no-edit; git rev-parse HEAD`);
  expect(await check(evil)).toEqual([{ kind: "token", path: "extra", commit: evil, inTip: true }]);
});

test("a secret that was removed stays a finding until the unpushed history is rebuilt", async () => {
  const { mirror, owner, commit, check, inMirror } = await unpushed();
  const pushed = commit({ "b.txt": "b" });
  owner("git branch ralph/1; git checkout -q main");
  const base = commit({ "c.txt": "c" });
  await fetchMirror(mirror, { base: "main" });
  owner("git checkout -q work");
  commit({ config: TOKEN });
  owner("git merge -q --no-edit main; git mv config settings");
  expect(brief(await check(commit({})))).toEqual(["token config false", "token settings true"]);
  const head = commit({ settings: "from the environment" });
  expect(brief(await check(head))).toEqual(["token config false"]);

  const squashed = await squashUnpushed(mirror, { head, message: "Add settings", identity });
  expect(await check(squashed)).toEqual([]);
  expect(inMirror(`git log -1 --format='%T %P' ${squashed}`)).toBe(
    `${owner("git log -1 --format=%T")} ${pushed} ${base}`,
  );
  expect(await squashUnpushed(mirror, { head: pushed, message: "Nothing", identity })).toBe(pushed);
});

test("no token or key survives in a post, whatever surrounds it", () => {
  const secrets = new Secrets();
  secrets.add(TOKEN);
  const secret = fc.constantFrom(TOKEN, PRIVATE_KEY, PRIVATE_KEY.slice(0, 95), JSON.stringify(PRIVATE_KEY));
  const property = fc.property(fc.string(), secret, fc.string(), (before, hidden, after) => {
    expect(findSecretInText(before + hidden + after, secrets)).not.toBeNull();
    expect(withholdSecrets(before + hidden + after, secrets)).not.toMatch(/made-up|QUJD/);
    expect(withholdSecrets(before + after, secrets)).toBe(before + after);
  });
  fc.assert(property, { seed: 1 });
});

test("secrets in the owner's files are told from their settings", async () => {
  const { home } = await testWorld(null);
  const lines = [
    "\ufeffexport API_KEY='abc123def456'",
    "DATABASE_URL=postgres://app:s3cr3t-pw9@localhost/app",
    "//127.0.0.1/:_authToken=npm_0000aaaa1111",
    '"stripe": "made_up_51HqLyjWDarjtT1zdp7dcXyz",',
    "NODE_ENV=development",
    "DB_PASSWORD=postgres",
    "AUTH_URL=http://localhost:3000/login",
    "KEY_FILE=./certs/dev.key",
    "# Ask for the password (optional)",
    "AUTH_EMAIL=test@example.com",
    "AUTH_EMULATOR=localhost:9099",
    "SESSION_SECRET=test-session-secret",
    "TEST_PASSWORD=password123",
    "DEMO_KEY=pk9Qw3Zr7Lm1",
    "DB_PASS=Xk3pq9zLm2wQ",
    "CHAT_WEBHOOK=http://127.0.0.1/services/T0/B0/madeUpSegment0123456789",
  ];
  write(home, { env: lines.join("\r\n") });
  expect(copySecrets({ ".env": join(home, "env"), other: join(home, "missing") }, ["DEMO_KEY"]).sort()).toEqual([
    "Xk3pq9zLm2wQ",
    "abc123def456",
    "madeUpSegment0123456789",
    "made_up_51HqLyjWDarjtT1zdp7dcXyz",
    "npm_0000aaaa1111",
    "s3cr3t-pw9",
  ]);
  const property = fc.property(fc.string(), fc.stringMatching(/^[a-z]{4}\d{4}\w{0,30}$/), (noise, value) => {
    expect(parseSecretValues(`${noise}\nTOKEN=${value}\n${noise}`)).toContain(value);
  });
  fc.assert(property, { seed: 1 });
});
