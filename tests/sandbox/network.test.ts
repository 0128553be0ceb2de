import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parseHost } from "../../src/config/hosts.ts";
import { checkAccess } from "../../src/sandbox/network/access.ts";
import { findOwnersProxy } from "../../src/sandbox/network/upstream.ts";
import { workspaceGit } from "../../src/workspace/repository.ts";
import { mockHost } from "../support/mock-host.ts";
import { testWorld } from "../workspace/fixture.ts";
import { TOKEN } from "../workspace/world.ts";

// Addresses that are set aside for documentation stand for public hosts. They need no lookup, and a mock proxy answers for them.
const TRUSTED = { step: { isTrusted: true } };
const CURL = "curl -sS --max-time 20";

test.for([
  ["203.0.113.5:443", "allowed"],
  ["[2001:db8::1]:443", "allowed"],
  ...["127.0.0.1", "127.9.9.9", "0.0.0.0", "2130706433", "localhost", "[::1]", "[::]", "[::ffff:10.0.0.1]"].map(
    (it) => [`${it}:80`, "refused"],
  ),
  ...["10.1.2.3", "172.31.0.1", "192.168.1.1", "100.100.1.1", "169.254.1.1", "[fe80::1]", "[fd00::1]"].map((it) => [
    `${it}:80`,
    "refused",
  ]),
])("for setup on the base, %s is %s", async ([written, kind]) => {
  const host = parseHost(written);
  expect((await checkAccess({ listed: [], learned: "any" }, host)).kind).toBe(kind);
  expect((await checkAccess({ listed: [], learned: [host] }, host)).kind).toBe(kind);
  expect((await checkAccess({ listed: [host], learned: [] }, host)).kind).toBe("allowed");
  expect((await checkAccess({ listed: [], learned: [] }, host)).kind).toBe("refused");
});

test.for([
  [{ HTTPS_PROXY: "proxy.example:8080" }, "a.example:443", "proxy.example:8080"],
  [{ https_proxy: "http://low.example", HTTPS_PROXY: "http://up.example" }, "a.example:443", "low.example"],
  [{ HTTP_PROXY: "proxy.example" }, "a.example:443", null],
  [{ HTTPS_PROXY: "proxy.example" }, "localhost:5432", null],
  [{ HTTPS_PROXY: "proxy.example", NO_PROXY: "b.example, .a.example" }, "git.a.example:443", null],
  [{ HTTPS_PROXY: "proxy.example", NO_PROXY: "a.example" }, "data.example:443", "proxy.example"],
  [{ HTTPS_PROXY: "proxy.example", no_proxy: "*" }, "a.example:443", null],
])("with %j, a tunnel to %s goes through %s", ([env, host, proxy]) => {
  expect(findOwnersProxy(parseHost(host), "https", env)?.host ?? null).toBe(proxy);
});

test("a listed host is reached by a request and by a tunnel, and a refusal says why", async () => {
  const [world, listed, other] = [await testWorld(), await mockHost("127.0.0.2"), await mockHost("127.0.0.2")];
  const workspace = await world.workspace({ network: "listed", hosts: [listed.name] });
  const both = `${CURL} -d sent -H 'Host: other.example' ${listed.url}; ${CURL} -p ${listed.url}`;
  expect(await world.does(workspace, both)).toBe("mock-answermock-answer");
  expect(listed.received).toMatch(/^POST \/ HTTP.*\r\n\r\nsentGET/s);
  expect(listed.received).not.toMatch(/other\.example|proxy-/i);

  const { output, blocked } = await world.run(
    workspace,
    `${CURL} ${other.url}; ${CURL} https://${TOKEN.toUpperCase()}.example; ${CURL} -v https://b.example`,
  );
  expect(output).toContain(`Refused by ralph's sandbox: ${other.name} is not in sandbox.hosts`);
  expect(output).toContain("403 Refused by ralph's sandbox: b.example is not in sandbox.hosts");
  expect([blocked.refusedHosts, other.connections]).toEqual([[other.name, "b.example"], 0]);
});

test("a listed name is reached on any port, and a wildcard covers its subdomains alone", async () => {
  const [world, proxy] = [await testWorld(), await mockHost()];
  const hosts = ["docs.example", "*.cdn.example"];
  const workspace = await world.workspace({ network: "listed", hosts, variables: { http_proxy: proxy.url } });
  const urls = "http://docs.example:8080 http://eu.cdn.example http://cdn.example http://www.docs.example";
  const { blocked } = await world.run(workspace, `${CURL} ${urls}`);
  expect(proxy.received.match(/^GET \S+/gm)).toEqual(["GET http://docs.example:8080/", "GET http://eu.cdn.example/"]);
  expect(blocked.refusedHosts).toEqual(["cdn.example", "www.docs.example"]);
});

test("a listed port of this machine is forwarded, also after `pkill node`, and no other is", async () => {
  const [world, database, other] = [await testWorld(), await mockHost(), await mockHost()];
  const workspace = await world.workspace({ network: "listed", hosts: [database.name] });
  const killNode =
    'for name in /proc/[0-9]*/comm; do if grep -qs node $name; then kill "$(echo $name | tr -dc 0-9)"; fi; done';
  const script = `${killNode}; ${CURL} --noproxy '*' ${database.url}; ! ${CURL} ${other.url} 2>/dev/null`;
  expect(await world.does(workspace, script, { env: { NODE_OPTIONS: "--require ./missing" } })).toBe("mock-answer");
  expect(other.connections).toBe(0);
});

test("setup on the base teaches its hosts, through the owner's proxy, whose password stays outside", async () => {
  const [world, proxy] = [await testWorld(), await mockHost()];
  const url = `http://me:pass%20word@${proxy.name}`;
  const workspace = await world.workspace({ network: "listed", variables: { http_proxy: url, HTTPS_PROXY: url } });
  const [first, second] = [`${CURL} -f http://203.0.113.5/a`, `${CURL} -fp http://203.0.113.6/b`];
  expect(await world.run(workspace, first)).toMatchObject({ kind: "failed" });

  const setup = await world.run(workspace, `${first} && ${second} && ${CURL} http://10.0.0.1; env`, TRUSTED);
  expect(setup.output).toMatch(/^mock-answermock-answer.*10\.0\.0\.1:80 has a private address/);
  expect(setup.output).not.toContain("pass%20word");
  expect(proxy.received.match(/^(GET http|CONNECT).*/gm)).toEqual([
    "GET http://203.0.113.5/a HTTP/1.1",
    "CONNECT 203.0.113.6:80 HTTP/1.1",
  ]);
  expect(proxy.received).toContain(`Basic ${btoa("me:pass word")}`);
  expect(readFileSync(world.learnedFile, "utf8")).toBe("203.0.113.5:80\n203.0.113.6:80\n");

  await world.does(workspace, `${first}; ${second}; ! ${CURL} -f http://203.0.113.7`);
  expect(proxy.received).not.toMatch(/203\.0\.113\.7|10\.0\.0\.1/);
});

test("a listed host that is down is an error of its own, and no refusal", async () => {
  const world = await testWorld();
  const workspace = await world.workspace({ network: "listed", hosts: ["127.0.0.2:1"] });
  const { output, blocked } = await world.run(workspace, `${CURL} http://127.0.0.2:1`);
  expect([output, blocked.refusedHosts]).toEqual([expect.stringMatching(/could not connect.*ECONNREFUSED/), []]);
});

test.for([
  ["open", 1],
  ["listed", 0],
])(
  "with network %s, a command that the agent planted for ralph's own git connects %i times",
  async ([network, times]) => {
    const [world, host] = [await testWorld(), await mockHost()];
    const workspace = await world.workspace({ network, hosts: [host.name] });
    await world.does(workspace, `git config alias.planted '!${CURL} ${host.url} || true'`);
    await workspaceGit(workspace)(["planted"]);
    expect(host.connections).toBe(times);
  },
);
