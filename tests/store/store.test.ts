import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { pathsFor } from "../../src/config/paths.ts";
import { migrateStore, openStore } from "../../src/store/database.ts";
import { MIGRATIONS } from "../../src/store/migrations.ts";
import { StoredRecord } from "../../src/store/records.ts";
import { openSqlite } from "../../src/system/sqlite.ts";

const newStore = () => openSqlite(":memory:").exec(MIGRATIONS.join(""));

test("a family of records is written, listed and deleted by id", () => {
  const [store, counts] = [newStore(), new StoredRecord("count", "state", z.number())];
  counts.of("a", 1).write(store, 10);
  counts.of("a", 2).write(store, 20);
  counts.of("ab", 1).write(store, 30);
  counts.of("a", 2).write(store, null);
  expect(counts.of("a").list(store)).toEqual(new Map([["1", 10]]));
  expect([counts.of("ab", 1).read(store), counts.read(store)]).toEqual([30, null]);
});

test.each(["{", '"ten"'])("a cache that holds %s is empty, and state that does is an error with a fix", (value) => {
  const store = newStore();
  store.prepare("INSERT INTO records VALUES ('count:a', ?)").run(value);
  const [cache, state] = ["cache", "state"].map((durability) => new StoredRecord("count", durability, z.number()));
  expect([cache.of("a").read(store), cache.list(store).size]).toEqual([null, 0]);
  expect(() => state.of("a").read(store)).toThrow(
    expect.objectContaining({
      message: expect.stringContaining("count:a cannot be read"),
      hint: expect.stringContaining("mv "),
    }),
  );
});

test("opening an older database leaves its version alone, so an older ralph can go on until a run migrates it", () => {
  const home = mkdtempSync(join(tmpdir(), "ralph-store-"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const paths = pathsFor({ HOME: home });
  openStore(paths, 0).exec("PRAGMA user_version = 1").close();
  const store = openStore(paths, 0);
  expect(store.pragma("user_version", { simple: true })).toBe(1);
  migrateStore(store, paths, 0);
  expect(store.pragma("user_version", { simple: true })).toBe(MIGRATIONS.length);
  store.close();
});
