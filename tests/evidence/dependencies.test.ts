import { expect, test } from "vitest";
import { changeSchema, describePackages, renderFlags } from "../../src/evidence/flag.ts";
import { type Patches, readPatched } from "../support/patches.ts";

const json = (body) => ({ "package.json": `{\n  "name": "app",\n  "dependencies": {\n${body}\n  }\n}` });
const pom = (body) => `<project>\n  <groupId>org.app</groupId>\n${body}\n</project>`;
const crate = (name, rest) => `[[package]]\nname = "${name}"\n-version = "1.0.0"\n+version = "1.1.0"\n${rest}`;
const REGISTRY = 'source = "registry+https://example.com"';

/** A change, and the packages that its flags name. Null stands for no flag. */
const CASES: [change: Patches, packages: string | null][] = [
  [json('-    "zod": "^3.0.0"\n+    "zod": "^4.0.0",\n+    "ky": "next"'), "zod ^3.0.0 → ^4.0.0, adds ky next"],
  [json('-    "ky": "1.0.0",\n    "zod": "4.0.0"'), "removes ky 1.0.0"],
  [{ "composer.json": '+    "psr/log": "^3.0"' }, "adds psr/log ^3.0"],
  [{ "requirements.txt": "-flask==2.0\n+flask==3.0\n+rich" }, "flask 2.0 → 3.0, adds rich"],
  [{ "requirements.txt": "flask\n+--index-url https://example.com" }, ""],
  [{ "pyproject.toml": '[project]\ndependencies = [\n+  "rich>=13",\n+  "click",\n]' }, "adds rich >=13, adds click"],
  [{ "Cargo.toml": '[dependencies]\n+serde = { version = "1.2", features = [] }' }, "adds serde 1.2"],
  [{ "Cargo.toml": '[dependencies.serde]\n-version = "1"\n+version = "2"' }, "serde 1 → 2"],
  [{ "Cargo.toml": '[dependencies]\n-a = { path = "a" }\n+a = { path = "/tmp/b" }' }, ""],
  [
    { "go.mod": "require (\n-\tgolang.org/x/sys v0.1.0\n+\tgolang.org/x/sys v0.2.0\n)" },
    "golang.org/x/sys v0.1.0 → v0.2.0",
  ],
  [{ Gemfile: '+gem "rack", "~> 3.0"' }, "adds rack ~> 3.0"],
  [
    {
      "pom.xml": pom(
        "  <dependency>\n    <artifactId>junit</artifactId>\n-    <version>4.0</version>\n+    <version>5.0</version>\n  </dependency>",
      ),
    },
    "junit 4.0 → 5.0",
  ],
  [{ "build.gradle": '+implementation "org.a:b:1.2"' }, "adds org.a:b 1.2"],
  [{ "A.csproj": '+<PackageReference Include="Moq" Version="4.1" />' }, "adds Moq 4.1"],
  [{ "Cargo.lock": crate("serde", REGISTRY) }, "serde 1.0.0 → 1.1.0"],
  [
    { "package-lock.json": '    "node_modules/@a/b": {\n-      "version": "1.0.0",\n+      "version": "1.1.0",' },
    "@a/b 1.0.0 → 1.1.0",
  ],
  [
    { "yarn.lock": 'ky@^1.0.0:\n-  version "1.0.0"\n+  version "1.1.0"\n  resolved "https://example.com"' },
    "ky 1.0.0 → 1.1.0",
  ],
  [{ "Gemfile.lock": "GEM\n  specs:\n-    rack (3.0.0)\n+    rack (3.1.0)" }, "rack 3.0.0 → 3.1.0"],

  // The project's own version.
  [
    { "pom.xml": pom("  <artifactId>app</artifactId>\n-  <version>1.0-SNAPSHOT</version>\n+  <version>1.0</version>") },
    null,
  ],
  [
    {
      "pom.xml": pom("  <artifactId>app</artifactId>\n-  <version>1.0</version>\n+  <version>1.1</version>"),
      "web/pom.xml": pom(
        "  <parent>\n    <artifactId>app</artifactId>\n-    <version>1.0</version>\n+    <version>1.1</version>\n  </parent>",
      ),
    },
    null,
  ],
  [{ "build.gradle.kts": '-version = "1.0"\n+version = "1.1"' }, null],
  [
    {
      "package.json": '{\n  "name": "app",\n-  "version": "1.0.0"\n+  "version": "1.1.0"\n}',
      "package-lock.json":
        '{\n  "name": "app",\n-  "version": "1.0.0",\n+  "version": "1.1.0",\n  "lockfileVersion": 3\n}',
    },
    null,
  ],
  [
    {
      "Cargo.toml":
        '[dependencies]\n-core = { path = "core", version = "=1.0.0" }\n+core = { path = "core", version = "=1.1.0" }',
      "Cargo.lock": crate("core", "dependencies = []"),
    },
    null,
  ],
  [{ "uv.lock": crate("app", 'source = { editable = "." }') }, null],
  [{ "Gemfile.lock": "PATH\n  remote: .\n  specs:\n-    app (1.0.0)\n+    app (1.1.0)" }, null],
  [{ "Cargo.lock": `${crate("app", "")}\n${crate("serde", REGISTRY)}` }, "serde 1.0.0 → 1.1.0"],
];

test("a dependency flag names its packages, and the project's own version raises none", async () => {
  const changes = await readPatched(CASES.map(([change]) => change));
  const named = changes.map(({ flags }) =>
    flags.length > 0 ? flags.map((flag) => describePackages(flag, String)).join(", ") : null,
  );
  const row = (packages, index) => `${index} ${Object.keys(CASES[index][0])}: ${packages}`;
  expect(named.map(row)).toEqual(CASES.map(([, packages], index) => row(packages, index)));
});

test("the first three packages are shown, as text", async () => {
  const names = ["`@owner", "<!-- ralph\u001b[2J", "fixes #1", "d"];
  const [change] = await readPatched([json(names.map((name) => `+    "${name}": "1.0",`).join("\n"))]);
  const [line] = renderFlags(change, "https://h/r");
  expect(line.replace(/\[`package.*?\)/, "LINK")).toBe(
    "dependencies changed (4): adds `` `@owner 1.0 ``, adds `<!\u200b-- ralph 1.0`, adds `f\u200bixes #1 1.0` in LINK",
  );
});

test("a stored flag without packages still parses", () => {
  const flags = [{ kind: "dependencies", path: "go.mod", line: 1, side: "new", count: 1 }];
  const stored = { head: "a", fork: "b", size: { files: 1, additions: 1, deletions: 0 }, flags };
  expect(changeSchema.parse(stored)).toEqual(stored);
});
