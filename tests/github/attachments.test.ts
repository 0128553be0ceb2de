import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { downloadAttachment, findAttachmentUrls } from "../../src/github/attachments.ts";
import { GitHub } from "../../src/github/client.ts";
import { createLog } from "../../src/system/log.ts";
import { Secrets } from "../../src/system/secrets.ts";

const PNG = Buffer.from("89504e470d0a1a0a0000000d49484452", "hex");
const ASSET = "/user-attachments/assets/1a2b-3c4d";

/** A website on loopback. Each route gives a status, headers and a body; `seen` has each request's token. */
async function website(routes) {
  const seen = {};
  const server = createServer(({ url, headers }, response) => {
    seen[url] = headers.authorization ?? null;
    const [status, answerHeaders, body] = routes[url]?.() ?? [404];
    response.writeHead(status, answerHeaders).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;
  const { signal } = new AbortController();
  const log = createLog({ write() {}, readable: true, colour: false, level: "info", secrets: new Secrets() });
  const github = new GitHub({
    apiUrl: origin,
    token: () => "made-up",
    writeGapMs: 0,
    env: {},
    signal,
    now: Date.now,
    log,
  });
  const download = () =>
    downloadAttachment(github, { url: origin + ASSET, source: "I_1" }, { origin, token: "made-up" }, signal);
  return { origin, seen, download };
}

test("only GitHub's own upload addresses count", () => {
  const uploads = [
    `https://github.com${ASSET}`,
    "https://github.com/acme/app/assets/12/1a2b",
    "https://user-images.githubusercontent.com/1/2.png",
  ];
  const others = [
    `https://github.com.example.org${ASSET}`,
    `https://github.com@example.org${ASSET}`,
    `http://github.com${ASSET}`,
    `https://github.com:8443${ASSET}`,
    "https://github.com/user-attachments/assets/../../settings/tokens",
    "https://raw.githubusercontent.com/acme/app/main/logo.png",
  ];
  const text = `![a](${uploads[0]}) <img src="${uploads[1]}"> see ${uploads[2]}.\n${others.join("\n")}`;
  expect(findAttachmentUrls(text, "https://github.com")).toEqual(uploads);
  expect(findAttachmentUrls(`|**${uploads[0]}**|${uploads[1]}|`, "https://github.com")).toEqual(uploads.slice(0, 2));
});

test("with GitHub Enterprise its host counts, and github.com does not", () => {
  const own = [`https://git.example.org${ASSET}`, "https://media.git.example.org/user/3/files/1a2b"];
  expect(findAttachmentUrls([...own, `https://github.com${ASSET}`].join(" "), "https://git.example.org")).toEqual(own);
});

test("the token goes to the upload's address, and not to where that redirects", async () => {
  const site = await website({
    [ASSET]: () => [302, { location: "/signed?key=1" }],
    "/signed?key=1": () => [200, {}, PNG],
  });
  expect(await site.download()).toEqual({ kind: "image", bytes: PNG, extension: "png" });
  expect(site.seen).toEqual({ [ASSET]: "token made-up", "/signed?key=1": null });
});

test("a redirect to another host is not followed", async () => {
  const elsewhere = await website({ [ASSET]: () => [200, {}, PNG] });
  const site = await website({ [ASSET]: () => [302, { location: elsewhere.origin + ASSET }] });
  expect(await site.download()).toMatchObject({ why: "it leads away from GitHub" });
  expect(elsewhere.seen).toEqual({});
});

test("a token that the upload refuses gets the picture by the signed address in the rendered text", async () => {
  const signed = "/storage/user/1/files/1a2b-3c4d?a=1&jwt=2";
  const rendered = () => ({
    data: { nodes: [{ bodyHTML: `<img src="${site.origin}${signed.replace("&", "&amp;")}">` }] },
  });
  const site = await website({
    "/graphql": () => [200, { "content-type": "application/json" }, JSON.stringify(rendered())],
    [signed]: () => [200, {}, PNG],
  });
  expect(await site.download()).toMatchObject({ kind: "image" });
  expect(site.seen[signed]).toBeNull();
});

test.each([
  ["a sign-in page", [200, { "content-type": "image/png" }, "<html>"], /not a PNG/],
  ["a picture that is too large", [200, {}, Buffer.concat([PNG, Buffer.alloc(11 * 1024 * 1024)])], /larger than 10 MB/],
  ["an endless redirect", [302, { location: ASSET }], /too often/],
  ["an outage", [500], /answered 500/],
])("%s is a failure with a reason", async (_, answer, why) => {
  const site = await website({ [ASSET]: () => answer });
  expect(await site.download()).toMatchObject({ kind: "failed", why: expect.stringMatching(why) });
});
