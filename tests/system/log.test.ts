import { expect, test } from "vitest";
import { createLog } from "../../src/system/log.ts";
import { Secrets } from "../../src/system/secrets.ts";

function logged(readable) {
  const lines = [];
  const secrets = new Secrets();
  secrets.add("made-up-token");
  const log = createLog({ write: (line) => lines.push(line), readable, colour: false, level: "info", secrets });
  log.warn({ err: new Error("sent made-up-token") }, "\u001b[2JRefused made-up-token");
  log.debug("not at this level");
  return lines;
}

test("a log line is JSON, with secrets redacted in every field", () => {
  const [line, ...rest] = logged(false);
  expect(rest).toEqual([]);
  expect(JSON.parse(line)).toMatchObject({ level: "warn", err: { message: "sent [redacted]" } });
  expect(line).not.toContain("made-up-token");
});

test("in a terminal it is a plain line", () => {
  expect(logged(true)).toEqual([expect.stringMatching(/^\d\d:\d\d:\d\d warn: Refused \[redacted\]\n$/)]);
});
