import fc from "fast-check";
import { expect, test } from "vitest";
import { applyEdits, decodeText, warnOfBadBytes } from "../../src/text/encoding.ts";

const withBadByte = (before, after) => Buffer.concat([Buffer.from(before), Buffer.from([0xe9]), Buffer.from(after)]);

test.each([
  ["UTF-8", Buffer.from("Größe 🎉")],
  ["UTF-8 with a BOM", Buffer.from("\ufeffGröße 🎉")],
  ["UTF-16LE", Buffer.from("\ufeffGröße 🎉", "utf16le")],
  ["UTF-16BE", Buffer.from("\ufeffGröße 🎉", "utf16le").swap16()],
])("%s is read whole", (_, bytes) => {
  expect(decodeText(bytes)).toBe("Größe 🎉");
  expect(warnOfBadBytes("a.md", decodeText(bytes))).toEqual([]);
});

test("a bad byte costs one character, and the warning shows where", () => {
  const text = decodeText(withBadByte("Größe, caf", " 🎉"));
  expect(text).toBe("Größe, caf\ufffd 🎉");
  expect(warnOfBadBytes("a.md", text)).toEqual([
    'a.md has a character that is not UTF-8, in "caf\ufffd". Save it as UTF-8.',
  ]);
});

test("an edit leaves every other byte as it was, whatever those are", () => {
  const noise = fc.uint8Array({ maxLength: 30 }).map((bytes) => Buffer.from(bytes.filter((byte) => byte !== 0x5b)));
  const property = fc.property(noise, noise, (before, after) => {
    const file = (box) => Buffer.concat([Buffer.from("-"), before, Buffer.from(box), after]);
    const start = decodeText(file("[x]")).indexOf("[x]") + 1;
    expect(applyEdits(file("[x]"), [{ start, end: start + 1, text: " " }])).toEqual(file("[ ]"));
  });
  fc.assert(property, { seed: 3, numRuns: 200 });
});
