import { expect, test } from "vitest";
import { noteCrash, noteJobSuccess, readAccountSuccess, readRepoSuccess } from "../../src/store/backoffs.ts";
import { MIGRATIONS } from "../../src/store/migrations.ts";
import { openSqlite } from "../../src/system/sqlite.ts";

const newStore = () => openSqlite(":memory:").exec(MIGRATIONS.join(""));

test("a success says nothing about another account or repo", () => {
  const store = newStore();
  noteJobSuccess(store, "api", "R_1", 50);
  expect([readAccountSuccess(store, "api"), readRepoSuccess(store, "R_1")]).toEqual([50, 50]);
  expect([readAccountSuccess(store, "subscription"), readRepoSuccess(store, "R_2")]).toEqual([0, 0]);
});

test("version 1's last success stands for an account until that has one of its own", () => {
  const store = newStore();
  store.prepare("INSERT INTO records VALUES ('last-success:', '10')").run();
  noteJobSuccess(store, "api", "R_1", 50);
  expect([readAccountSuccess(store, "subscription"), readAccountSuccess(store, "api")]).toEqual([10, 50]);
});

test("a crash repeats only on the same account", () => {
  const store = newStore();
  const repeats = ["api", "subscription", "api"].map((account) => noteCrash(store, account, "Segmentation fault"));
  expect(repeats).toEqual([false, false, true]);
});
