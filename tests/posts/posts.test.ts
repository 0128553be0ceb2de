import fc from "fast-check";
import { expect, test } from "vitest";
import { failureSignature, parseCiLog } from "../../src/observe/parse-ci-log.ts";
import { HEADER, isOwnPost, MAX_POST, parseKey, renderPost } from "../../src/posts/post.ts";

const VIEWER = { login: "owner", earlier: [] };

test("any key comes back as it was written, whatever follows it", () => {
  const text = fc.oneof(
    fc.string({ unit: "grapheme" }),
    fc.constantFrom("-->", "} -->", "--", '<!-- ralph {"key":"x"} -->'),
  );
  fc.assert(
    fc.property(text, fc.array(text), text, (key, settles, markdown) => {
      const body = renderPost({ key, settles }, markdown);
      expect(parseKey({ author: "Owner", body }, VIEWER)).toEqual({ key, settles });
      expect(body.split("\n")[1].indexOf("-->")).toBe(body.split("\n")[1].length - 3);
    }),
    { seed: 5, numRuns: 200 },
  );
});

test("a post is ralph's own only with both its author and its first line", () => {
  const body = renderPost({ key: "k" }, "Hello");
  expect(isOwnPost({ author: "stranger", body }, VIEWER)).toBe(false);
  expect(isOwnPost({ author: null, body }, VIEWER)).toBe(false);
  expect(isOwnPost({ author: "owner", body: `> ${body}` }, VIEWER)).toBe(false);
  expect(parseKey({ author: "owner", body: `${HEADER}\n\nText\n<!-- ralph {"key":"k"} -->` }, VIEWER)).toBeNull();
});

test("a post that is too long keeps its key", () => {
  const body = renderPost({ key: "k" }, "🎉".repeat(100_000));
  expect(body.length).toBeLessThanOrEqual(MAX_POST);
  expect(body.isWellFormed()).toBe(true);
  expect(parseKey({ author: "owner", body }, VIEWER)).toEqual({ key: "k" });
});

test("a CI log ends at its last error, without timestamps or colours", () => {
  const log =
    "\ufeff2026-03-10T01:02:03.1234567Z \u001b[31mFAIL\u001b[0m sum\r\n2026-03-10T01:02:04.0000000Z ##[error]exit code 1\r\n2026-03-10T01:02:05.0000000Z Post job cleanup.";
  expect(parseCiLog(log)).toBe("FAIL sum\n##[error]exit code 1");
  fc.assert(
    fc.property(fc.string({ unit: "binary", maxLength: 500 }), (line) => parseCiLog(line.repeat(100)).length <= 8000),
    { seed: 6, numRuns: 30 },
  );
});

test("a failure is the same one when only its times, lines and commits differ", () => {
  const signature = (output) => failureSignature([{ name: "test", output }]);
  const first = signature("FAIL sum.test.js:10:3 (12 ms)\nError: expected 3, got 4 at 1a2b3c4d");
  expect(signature("FAIL sum.test.js:14:3 (9 ms)\nError: expected 3, got 4 at 9f8e7d6c")).toBe(first);
  expect(signature("FAIL sum.test.js:10:3 (12 ms)\nError: expected 3, got 5 at 1a2b3c4d")).not.toBe(first);
  const ending = "\nELIFECYCLE Command failed\n##[error]Process completed with exit code 1.";
  expect(signature(`a.ts is not formatted${ending}`)).not.toBe(signature(`b is unused${ending}`));
});
