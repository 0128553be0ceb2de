import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { renderNtfy } from "../../src/notify/render-requests.ts";
import { sendAlert } from "../../src/notify/send.ts";
import { eventually, startPhone } from "../support/phone.ts";

const OFF = { ntfy: null, webhook: null, command: null, desktop: false, quiet: { kind: "never" } };
const URL = "https://github.test/acme/app/issues/1#issuecomment-2";
const ALERT = { title: "❓ acme/app#1 — 日本語", body: "Monthly or yearly?", url: URL };

function scratch() {
  const dir = mkdtempSync(join(tmpdir(), "ralph-alert-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  return dir;
}
const send = (channels, alert = ALERT, env = {}, signal = new AbortController().signal) =>
  sendAlert({ ...OFF, ...channels }, alert, { env, signal });

test("ntfy gets a title in any script, a link to tap, and the login in its address", async () => {
  const phone = await startPhone();
  const ntfy = `${phone.url.replace("//", "//me:p%40ss@")}/topic`;
  expect(await send({ ntfy })).toEqual([{ channel: "ntfy", error: null }]);
  const [{ path, headers, body }] = phone.requests;
  expect([path, body, headers.click]).toEqual(["/topic", `Monthly or yearly?\n${URL}`, URL]);
  expect(Buffer.from(/^=\?UTF-8\?B\?(.*)\?=$/.exec(headers.title)[1], "base64").toString()).toBe(ALERT.title);
  expect(headers.authorization).toBe(`Basic ${btoa("me:p@ss")}`);
});

test.each(["my-topic", "ntfy.sh/my-topic", "https://ntfy.sh/my-topic/"])("the topic %s is on ntfy.sh", (topic) => {
  expect(renderNtfy(topic, ALERT).url).toBe("https://ntfy.sh/my-topic");
});

test("mentions, links and escapes stay text in Slack and Discord", async () => {
  const phone = await startPhone();
  await send({ webhook: phone.url }, { title: "<!channel> @everyone", body: "[a](http://x.test)\x1b[2J", url: URL });
  expect(phone.alerts()).toMatchObject([
    {
      text: `&lt;!channel&gt; @\u200beveryone\n[a](http://x.test)\n${URL}`,
      content: `\\<!channel\\> @\u200beveryone\n\\[a\\](http://x.test)\n${URL}`,
      allowed_mentions: { parse: [] },
      url: URL,
    },
  ]);
});

test("a long alert is cut to each service's limit, and keeps its link", async () => {
  const phone = await startPhone();
  const long = { ...ALERT, body: "語*".repeat(9000) };
  await send({ webhook: phone.url }, long);
  const { content } = phone.alerts()[0];
  const { body } = renderNtfy("topic", long);
  expect(content.length).toBeLessThanOrEqual(2000);
  expect(Buffer.byteLength(body)).toBeLessThanOrEqual(4096);
  expect([content.endsWith(URL), body.endsWith(URL)]).toEqual([true, true]);
});

test("a command gets the alert as data, never as shell", async () => {
  const dir = scratch();
  const alert = { ...ALERT, title: `$(touch ${dir}/ran) 'x' "y"` };
  await send({ command: `cd ${dir}; printf %s "$RALPH_TITLE|$RALPH_URL" > variables; /bin/cat > input` }, alert);
  expect(readFileSync(join(dir, "variables"), "utf8")).toBe(`${alert.title}|${URL}`);
  expect(JSON.parse(readFileSync(join(dir, "input"), "utf8"))).toEqual(alert);
  expect(existsSync(join(dir, "ran"))).toBe(false);
});

test.skipIf(process.platform !== "linux")("each channel fails alone, without showing its secret address", async () => {
  const [phone, dir] = [await startPhone(), scratch()];
  Object.assign(phone, { status: 301, headers: { location: "/moved" } });
  writeFileSync(join(dir, "notify-send"), `#!/bin/sh\necho "$@" > ${dir}/shown`, { mode: 0o755 });
  const channels = { ntfy: "http://", webhook: `${phone.url}/secret`, command: "exit 3", desktop: true };
  expect(await send(channels, ALERT, { PATH: dir })).toEqual([
    { channel: "ntfy", error: "its address is not a URL" },
    { channel: "webhook", error: `${phone.url.slice("http://".length)} answered 301` },
    { channel: "command", error: "it ended with exit code 3." },
    { channel: "desktop", error: null },
  ]);
  expect(readFileSync(join(dir, "shown"), "utf8")).toContain(URL);
});

test("a command that hangs is given up at a shutdown", async () => {
  const [dir, stop] = [scratch(), new AbortController()];
  const sending = send({ command: `: > ${dir}/started; /bin/sleep 600` }, ALERT, {}, stop.signal);
  await eventually(() => expect(existsSync(join(dir, "started"))).toBe(true));
  stop.abort();
  expect(await sending).toEqual([{ channel: "command", error: "ralph was stopped" }]);
});
