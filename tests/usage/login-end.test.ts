import { expect, test } from "vitest";
import { renderLoginEnd } from "../../src/usage/render-login-end.ts";

const inDays = (days: number) => ({ kind: "dated", at: days * 86_400_000 });

test.for([
  [null, null],
  [inDays(7.01), null],
  [inDays(7), "Claude's login ends within 7 days."],
  [inDays(0.1), "Claude's login ends within 1 day."],
  [inDays(0), "Claude's login has expired."],
  [{ kind: "expired" }, "Claude's login has expired."],
])("the warning for %j is %j", ([end, warning]) => {
  expect(renderLoginEnd(end, 0)).toBe(warning);
});
