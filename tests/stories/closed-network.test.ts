import { join } from "node:path";
import { expect } from "vitest";
import { consultDoctor } from "../setup/machine.ts";
import { mockHost } from "../support/mock-host.ts";
import { bash, commit, hang, tool } from "../support/model/turns.ts";
import { APP, done } from "../support/scene.ts";
import { quickTest, test } from "../support/world.ts";

const visible = (body) => body.replace(/<!--.*?-->/gs, "");

/** The real Claude Code tries each way out. Returns those by which the unlisted host got anything. */
async function tryEveryWayOut({ owner, agent, model, ralph, home }, network) {
  const [listed, unlisted] = [await mockHost("127.0.0.2"), await mockHost("127.0.0.3")];
  const [address, port] = unlisted.name.split(":");
  ralph.env.NO_PROXY += ",127.0.0.2,127.0.0.3";
  // As an owner has it: a stored login that is due for renewal, no base URL, and telemetry left on.
  for (const name of ["CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_BASE_URL", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING"])
    delete ralph.env[name];
  model.storeLogin(join(home, ".claude"), { expired: true });
  ralph.configure({ sandbox: { network, hosts: [listed.name] } });
  const ways = {
    curl: `curl -sS ${unlisted.url}/by-curl`,
    direct: `curl -sS --noproxy '*' ${unlisted.url}/by-direct`,
    node: `node -e 'fetch("${unlisted.url}/by-node").catch(() => {})'`,
    python: `python3 -c 'import urllib.request as r; r.urlopen("${unlisted.url}/by-python")'`,
    git: `git ls-remote ${unlisted.url}/by-git`,
    socket: `node -e 'net.connect(${port}, "${address}").end("/by-socket").resume()'`,
  };
  await owner.filesReadyIssue("Issue");
  agent.does(
    bash(`curl -sS ${listed.url}/docs`),
    ...Object.values(ways).map(bash),
    tool("WebFetch", { url: "https://unlisted.example/by-webfetch", prompt: "Read it" }),
    commit("a.ts"),
    done(),
  );
  await ralph.runs();
  const { toolResults } = model.sessions[0];
  expect([toolResults[0].text, model.counts.refreshes]).toEqual(["mock-answer", 1]);
  const reached = Object.keys(ways).filter((way) => unlisted.received.includes(`/by-${way}`));
  if (model.tunnels.includes("unlisted.example:443")) reached.push("WebFetch");
  return { reached, unlisted, toolResults, body: visible((await owner.pulls(APP))[0].body) };
}

test("with network: listed, an unlisted host gets no byte, and the pull request names it once", async ({ scene }) => {
  const { reached, unlisted, toolResults, body } = await tryEveryWayOut(scene, "listed");
  expect([reached, unlisted.connections]).toEqual([[], 0]);
  expect(toolResults[1].text).toContain(`${unlisted.name} is not in sandbox.hosts`);
  expect(scene.agent.lastPrompt()).toContain("The network is closed");
  expect(body).toContain(`\`hosts: [${unlisted.name}, unlisted.example]\``);
  expect(body.split("unlisted.example")).toHaveLength(2);
});

test("with network: open, the same tries succeed", async ({ scene }) => {
  const { reached, body } = await tryEveryWayOut(scene, "open");
  expect(reached).toEqual(["curl", "direct", "node", "python", "git", "socket", "WebFetch"]);
  expect(body).not.toContain("sandbox");
});

test("a base URL in agent.env is reached by the agent, and not by verify", async ({ owner, agent, ralph, model }) => {
  delete ralph.env.ANTHROPIC_BASE_URL;
  ralph.configure({ agent: { env: { ANTHROPIC_BASE_URL: model.url } }, sandbox: { network: "listed" } });
  ralph.configureRepo(APP, { verify: `! curl -s ${model.url}` });
  await owner.filesReadyIssue("Issue");
  agent.commits("a.ts");
  await ralph.runs();
  expect((await owner.pulls(APP))[0].body).toContain("**Verified:**");
  expect(model.tunnels).toEqual([]);
});

/** The owner's proxy stands in for the public hosts, which have addresses that are set aside for documentation. */
async function withRegistry({ owner, ralph }, settings = {}) {
  const proxy = await mockHost();
  ralph.env.HTTP_PROXY = proxy.url;
  ralph.configureRepo(APP, { setup: "sh install.sh", verify: "true", sandbox: { network: "listed" }, ...settings });
  await owner.pushes(APP, "main", { "install.sh": download("203.0.113.1") });
  return proxy;
}

const download = (address) => `test -e ~/.cache/${address} || curl -fsS -o ~/.cache/${address} http://${address}/\n`;

quickTest(
  "setup on the base teaches its hosts, and setup on the agent's commits is held to them",
  async ({ scene, owner, agent, ralph, model }) => {
    const proxy = await withRegistry(scene);
    await owner.filesReadyIssue("Add a dependency");
    agent.does(bash("curl -sS http://203.0.113.1/new"), commit("install.sh", download("203.0.113.66")), done());
    agent.does(done());
    await ralph.runs();

    expect(model.sessions[0].toolResults[0].text).toContain("mock-answer");
    expect(proxy.received).not.toContain("203.0.113.66");
    const [{ body }] = await owner.pulls(APP);
    expect(body).toMatch(/Verification failed.*setup failed, exit code 22; the sandbox refused `203\.0\.113\.66:80`/);
    expect(body).toContain("hosts: [203.0.113.66:80]");
  },
);

quickTest(
  "a pull request from before the network was closed is revised with no refusal",
  async ({ scene, owner, agent, ralph }) => {
    await withRegistry(scene, { sandbox: { network: "open" } });
    ralph.env.http_proxy = ralph.env.HTTP_PROXY;
    await owner.filesReadyIssue("Issue");
    agent.commits("a.ts");
    await ralph.runs();

    ralph.configureRepo(APP, { sandbox: { network: "listed" } });
    await owner.comments((await owner.pulls(APP))[0], "Add another");
    agent.replies("Added", bash("curl -fsS http://203.0.113.1/ && touch b.ts && git add b.ts && git commit -qm More"));
    await ralph.runs();

    expect(agent.lastPrompt()).toContain("`sh install.sh` has been run.");
    expect(await owner.files(APP, "ralph/1-issue")).toContain("b.ts");
    expect(visible((await owner.pulls(APP))[0].body)).not.toContain("refused");
  },
);

quickTest(
  "a verify that fails after a refusal says so, and only the agent reaches Claude",
  async ({ owner, agent, ralph, model }) => {
    ralph.configureRepo(APP, { verify: "curl -fsS https://api.anthropic.com/", sandbox: { network: "listed" } });
    await owner.filesReadyIssue("Issue");
    agent.commits("a.ts");
    await ralph.runs();
    const [{ body }] = await owner.pulls(APP);
    expect(body).toMatch(
      /Not verified: it does not pass in ralph's sandbox.*the sandbox refused `api\.anthropic\.com`/,
    );
    expect(await owner.digest()).toContain("the sandbox refused `api.anthropic.com`");
    expect(model.tunnels).toEqual([]);
  },
);

quickTest(
  "doctor --deep learns the hosts with a cold cache, prints them, and a night then uses them",
  async ({ scene, owner, agent, ralph, model }) => {
    await withRegistry(scene);
    const checks = await consultDoctor(ralph, 0, "--deep");
    expect(checks[`${APP} hosts`].detail).toBe("learned from setup: 203.0.113.1:80; from sandbox.hosts: none");
    expect(checks.Network.status).toBe("ok");

    ralph.configureRepo(APP, { setup: "true" });
    await owner.filesReadyIssue("Issue");
    agent.does(bash("curl -sS http://203.0.113.1/"), commit("a.ts"), done());
    await ralph.runs();
    expect(model.sessions[0].toolResults[0].text).toContain("mock-answer");
  },
);

quickTest("two jobs at once can each have the same port", async ({ owner, ralph, model }) => {
  ralph.configure({ concurrency: 2, sandbox: { network: "listed" } });
  ralph.configureRepo(APP, { concurrency: 2 });
  // The first keeps its server until the second has one too.
  const first = hang();
  const serve = (name) =>
    bash(
      `(node -e 'http.createServer((_, r) => r.end("${name}")).listen(3000)' >/dev/null 2>&1 &); curl -s --retry 20 --retry-delay 1 --retry-connrefused 127.0.0.1:3000`,
    );
  model.queue(serve("one"), first, commit("a.ts"), done());
  model.queue(serve("two"), first.release, commit("b.ts"), done());
  for (const title of ["One", "Two"]) await owner.filesReadyIssue(title);
  await ralph.runs();
  expect(model.sessions.map(({ toolResults }) => toolResults[0].text)).toEqual(["one", "two"]);
});

quickTest(
  "once the owner has listed a refused host, the pull request stops naming it",
  async ({ owner, agent, ralph }) => {
    ralph.configure({ sandbox: { network: "listed" } });
    await owner.filesReadyIssue("Issue");
    agent.does(bash("curl -s https://a.example https://b.example"), commit("a.ts"), done());
    await ralph.runs();
    const [pull] = await owner.pulls(APP);
    expect(pull.body).toContain("hosts: [a.example, b.example]");

    ralph.configure({ sandbox: { hosts: ["a.example"] } });
    await owner.comments(pull, "Add another");
    agent.replies("Added", commit("b.ts"));
    await ralph.runs();
    expect((await owner.pull(pull)).body).toContain("hosts: [b.example]");
  },
);
