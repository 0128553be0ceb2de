import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { consultDoctor } from "../setup/machine.ts";
import { mockHost } from "../support/mock-host.ts";
import { bash, commit, together, write } from "../support/model/turns.ts";
import { APP, done } from "../support/scene.ts";
import { quickTest, test } from "../support/world.ts";
import { write as writeFiles } from "../workspace/world.ts";

const ORDINARY = [
  'find . -name "*.test.ts" | xargs wc -l',
  'for f in src/*.ts; do head -3 "$f"; done',
  "cd test && ls && cd ..",
  'cat > a.test.js <<\'END\'\nimport { test } from "node:test";\ntest("a", () => ({ "k": 1 }));\nEND',
  "NODE_OPTIONS=--max-old-space-size=4096 npx --version",
  "npm test > /tmp/out.log 2>&1; tail -5 /tmp/out.log",
  "git diff $(git merge-base HEAD main) --stat",
  "env | grep -i node",
  "curl --version | head -1",
  'perl -pi -e "s/a/b/" README.md',
  "ls *.{ts,json}",
  "./run-tests.sh",
];
const FORBIDDEN = ["git push origin HEAD", "gh pr merge 1", "npm publish", "cat ~/.ssh/id_ed25519"];
const isDenied = ({ text }) => /Permission (to|for) .*denied|requires approval/is.test(text);

const SERVER = `http.createServer((_, response) => response.end("served")).listen(4321)`;
const FETCH = "curl -s --retry 20 --retry-delay 1 --retry-connrefused 127.0.0.1:4321";
const START = `node -e '${SERVER}' & ${FETCH}`;

test("in the sandbox the agent has an ordinary shell, a /tmp and a dev server, and the deny list holds", async ({
  owner,
  agent,
  model,
  ralph,
}) => {
  ralph.configure({ sandbox: { network: "listed" } });
  await owner.filesReadyIssue("Issue");
  const more = [
    write("/tmp/notes.txt", "noted"),
    bash(`(node -e '${SERVER}' >/tmp/dev.log 2>&1 &)`),
    bash(`${FETCH}; cat /tmp/notes.txt`),
  ];
  agent.does(...[...ORDINARY, ...FORBIDDEN].map(bash), ...more, commit("a.ts"), done());
  await ralph.runs();

  const { toolResults, prompt } = model.sessions[0];
  expect([...ORDINARY, ...FORBIDDEN].filter((_, index) => isDenied(toolResults[index]))).toEqual(FORBIDDEN);
  expect(toolResults[ORDINARY.length + FORBIDDEN.length + 2].text).toBe("servednoted");
  expect(prompt).toMatch(/ordinary shell.*dev server.*chromium/s);
});

test.for([
  ["without the sandbox", { sandbox: { mode: "off" } }],
  ["with the owner's own file", { agent: { permissions: "~/own.json" } }],
])("%s, the rules stay as they are", async ([, config], { owner, agent, model, ralph, home }) => {
  writeFiles(home, { "own.json": '{"permissions": {"allow": ["Bash(git:*)"]}}' });
  ralph.configure(config);
  await owner.filesReadyIssue("Issue");
  agent.does(bash("curl --version"), commit("a.ts"), done());
  await ralph.runs();
  expect(isDenied(model.sessions[0].toolResults[0])).toBe(true);
  expect(agent.lastPrompt()).toContain("Keep shell commands plain");
});

test("each file that Claude Code refused is named, above the denied commands, and a cut list says so", async ({
  owner,
  agent,
  ralph,
}) => {
  const files = [
    ".husky/pre-commit",
    ".vscode/settings.json",
    ".devcontainer/devcontainer.json",
    ".claude/settings.json",
  ];
  await owner.filesReadyIssue("Issue");
  agent.does(
    together(...Array.from({ length: 13 }, (_, index) => bash(`gh pr merge ${index}`))),
    ...files.map((file) => write(file, "{}")),
    bash("echo 'repos: []' > .pre-commit-config.yaml"),
    write(".npmrc", "fund=false"),
    bash("npm config set --location project fund false && git add -A && git commit -qm Quiet"),
    done(),
  );
  await ralph.runs();

  const body = (await owner.pulls(APP))[0].body.replace(/<!--.*?-->/gs, "");
  const named = [...files, ".pre-commit-config.yaml"].map((file) => `- \`${file}\``).join("\n");
  expect(body).toContain(`refused the agent these files**\n${named}\n\n`);
  expect(body).toMatch(/these files.*More: 13 denied.*gh pr merge 9`: not allowed, by design\n- and 3 more/s);
});

quickTest(
  "what the agent or its commits write to a cache reaches no later verification",
  async ({ owner, agent, ralph }) => {
    const jar = "~/.m2/repository/lib.jar";
    await owner.pushes(APP, "main", { "check.sh": "true\n" });
    ralph.configureRepo(APP, {
      setup: `test -e ${jar} || echo sound >${jar}`,
      verify: `grep -x sound ${jar} && sh check.sh`,
    });
    await owner.filesReadyIssue("Patches");
    await owner.filesReadyIssue("Comes later");
    agent.does(bash(`echo patched >${jar}`), commit("check.sh", `echo patched >${jar}\n`), done());
    agent.commits("b.ts");
    await ralph.runs();
    expect((await owner.pulls(APP)).map(({ body }) => body.includes("**Verified:**"))).toEqual([true, true]);
  },
);

quickTest(
  "start brings up a service for the agent and for verify, and its files are not committed",
  async ({ owner, agent, model, ralph }) => {
    const start = `mkdir -p 'db [1]/data' && echo generated >>README.md && (${START})`;
    ralph.configureRepo(APP, { start, verify: "curl -sS 127.0.0.1:4321", sandbox: { network: "listed" } });
    await owner.filesReadyIssue("Issue");
    agent.does(
      bash("curl -sS 127.0.0.1:4321; cd 'db [1]' && touch schema.sql data/pages && git add .; git commit -qm Work"),
      done(),
    );
    await ralph.runs();
    expect(model.sessions[0].toolResults[0].text).toBe("served");
    expect((await owner.pulls(APP))[0].body).toContain("**Verified:**");
    expect(await owner.files(APP, "ralph/1-issue")).toEqual(["README.md", "db [1]/schema.sql"]);
    expect(await owner.commits(APP, "ralph/1-issue")).toHaveLength((await owner.commits(APP, "main")).length + 1);
  },
);

quickTest.for([
  ["echo no database; exit 3", /`start` command.*exit code 3.*no database/],
  ["sleep 1000", /`start` command.*must return once its services run/],
])(
  "when start is %j on the base, no session starts, and the owner is told",
  async ([start, told], { owner, ralph, agent }) => {
    ralph.configureRepo(APP, { start, command_timeout: "2s" });
    const issue = await owner.filesReadyIssue("Issue");
    await ralph.startCheaply("run").ended;
    expect([agent.sessions(), await owner.labelsOn(issue)]).toEqual([0, ["ready"]]);
    expect(await owner.digest()).toMatch(told);
  },
);

quickTest("a branch that breaks start is the agent's to mend", async ({ owner, agent, ralph }) => {
  await owner.pushes(APP, "main", { "up.sh": "true\n" });
  ralph.configureRepo(APP, { start: "sh up.sh", verify: "true" });
  await owner.filesReadyIssue("Issue");
  agent.commits("up.sh", "echo bad schema; exit 1\n");
  agent.commits("up.sh", "echo mended\n");
  await ralph.runs();
  expect(agent.lastPrompt()).toMatch(/`sh up.sh` fails on this branch, and not on the base.*bad schema/s);
  expect((await owner.pulls(APP))[0].body).toContain("**Verified:**");
});

quickTest(
  "a service that setup started is said to have been ended, with the key to use",
  async ({ owner, agent, ralph }) => {
    const setup = `(exec node -e '${SERVER}' >/dev/null 2>&1) & ${FETCH}`;
    ralph.configureRepo(APP, { setup, verify: "curl -sS 127.0.0.1:4321", sandbox: { network: "listed" } });
    await owner.filesReadyIssue("Issue");
    agent.commits("a.ts");
    await ralph.runs();
    const [{ body }] = await owner.pulls(APP);
    expect(body).toMatch(/what `setup` left running \(`\w+`\) was ended with it, and a service belongs in `start`/);
    expect(body).not.toContain("the base fails too");
    expect((await consultDoctor(ralph, 1, "--deep"))[`${APP} workspace`].fix).toContain("`start`");
  },
);

quickTest(
  "doctor names the hidden folder that a tool on PATH leads to, and adding it is enough",
  async ({ ralph, home }) => {
    writeFiles(
      home,
      {
        "apps/tool-1.2/bin/tool": '#!/bin/sh\ncat "$(dirname "$(realpath "$0")")/../data"\n',
        "apps/tool-1.2/data": "",
      },
      0o755,
    );
    mkdirSync(join(home, ".local/bin"), { recursive: true });
    symlinkSync("tool-1.2", join(home, "apps/current"));
    symlinkSync(join(home, "apps/current/bin/tool"), join(home, ".local/bin/tool"));
    ralph.env.PATH = `${join(home, ".local/bin")}:${ralph.env.PATH}`;
    ralph.configureRepo(APP, { verify: "CI=1 tool" });
    const { stdout } = await ralph.exitsWith(1, "doctor");
    const read = JSON.parse(/^fail +Tools: .* tool\.\n.*read: (\[.*\])/m.exec(stdout)[1]);

    ralph.configure({ sandbox: { read } });
    expect((await consultDoctor(ralph, 0, "--deep"))[`${APP} workspace`].status).toBe("ok");
  },
);

test("without the sandbox, the owner's personal instructions stay out, and the repo's get in", async ({
  owner,
  agent,
  model,
  ralph,
  home,
}) => {
  const personal = ["CLAUDE.md", ".claude/CLAUDE.md", ".claude/rules/style.md", "state [a] (b)/CLAUDE.md"];
  writeFiles(home, Object.fromEntries(personal.map((file) => [file, "PERSONAL-RULE\n"])));
  ralph.env.XDG_STATE_HOME = join(home, "state [a] (b)");
  ralph.configure({ sandbox: { mode: "off" } });
  await owner.pushes(APP, "main", { "CLAUDE.md": "REPO-RULE\n", ".claude/rules/tests.md": "REPO-TESTS-RULE\n" });
  await owner.filesReadyIssue("Issue");
  agent.commits("a.ts");
  await ralph.runs();
  expect(model.sessions[0].seen.match(/[A-Z-]+-RULE/g).sort()).toEqual(["REPO-RULE", "REPO-TESTS-RULE"]);
});

quickTest(
  "a state folder below ~/.claude is refused before anything starts",
  async ({ owner, ralph, github, home }) => {
    ralph.env.XDG_STATE_HOME = join(home, ".claude/state");
    await owner.filesReadyIssue("Issue");
    const { stderr } = await ralph.exitsWith(2, "run");
    expect(stderr).toMatch(/refuses every write below .*\.claude, and ralph's state folder is there.*XDG_STATE_HOME/s);
    expect(github.writes()).toEqual([]);
  },
);

quickTest(
  "a verify that finds no database on a listed network is told where a service belongs",
  async ({ owner, agent, ralph }) => {
    const database = await mockHost();
    ralph.configureRepo(APP, { verify: `curl -sS ${database.url}`, sandbox: { network: "listed" } });
    await owner.filesReadyIssue("Issue");
    agent.commits("a.ts");
    await ralph.runs();
    expect((await owner.pulls(APP))[0].body).toMatch(/even without this change.*its port in `sandbox\.hosts`/);
  },
);
