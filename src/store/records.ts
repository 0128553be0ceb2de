import type * as z from "zod";
import { parseJsonAs } from "../system/json-fields.ts";
import type { Sqlite } from "../system/sqlite.ts";
import { UserError } from "../system/user-error.ts";

/** ralph's SQLite database. */
export type Store = Sqlite;

/** A cache that cannot be read counts as empty. State that cannot be read is an error, since ralph would act wrongly without it. */
type Durability = "cache" | "state";

/** A small JSON value in the `records` table. Declare each once, beside the code that owns it. */
export class StoredRecord<T> {
  readonly #key: string;
  readonly #durability: Durability;
  readonly #schema: z.ZodType<T>;

  constructor(key: string, durability: Durability, schema: z.ZodType<T>) {
    this.#key = key;
    this.#durability = durability;
    this.#schema = schema;
  }

  /** One record of a family, such as that of one repo. */
  of(...ids: (string | number)[]): StoredRecord<T> {
    return new StoredRecord([this.#key, ...ids].join(":"), this.#durability, this.#schema);
  }

  read(store: Store): T | null {
    const json = this.#readJson(store);
    return json === undefined ? null : this.#parse(store, this.#key, json);
  }

  /** The records of a family, by their ids. */
  list(store: Store): Map<string, T> {
    const prefix = `${this.#key}:`;
    const rows = store
      .prepare<string[], { key: string; value: string }>("SELECT key, value FROM records WHERE key >= ? AND key < ?")
      .all(prefix, `${prefix}\u{10ffff}`);
    return new Map(
      rows.flatMap(({ key, value }) => {
        const parsed = this.#parse(store, key, value);
        return parsed === null ? [] : [[key.slice(prefix.length), parsed]];
      }),
    );
  }

  /** Null deletes it. What has not changed is not written, which spares the disk on each idle poll. */
  write(store: Store, value: T | null): void {
    const json = value === null ? undefined : JSON.stringify(value);
    if (json === this.#readJson(store)) return;
    if (json === undefined) store.prepare("DELETE FROM records WHERE key = ?").run(this.#key);
    else store.prepare("INSERT OR REPLACE INTO records VALUES (?, ?)").run(this.#key, json);
  }

  #readJson(store: Store): string | undefined {
    return store.prepare<[string], string>("SELECT value FROM records WHERE key = ?").pluck().get(this.#key);
  }

  #parse(store: Store, key: string, json: string): T | null {
    if (this.#durability === "cache") return parseJsonAs(json, this.#schema);
    return parseState(store, `the record ${key}`, json, this.#schema);
  }
}

/** For stored JSON that ralph cannot do without. `what` names it in the error. */
export function parseState<T>(store: Store, what: string, json: string, schema: z.ZodType<T>): T {
  const value = parseJsonAs(json, schema);
  if (value === null) throw damagedDatabase(store.name, `: ${what} cannot be read`);
  return value;
}

export function damagedDatabase(file: string, detail = ""): UserError {
  return new UserError(`The database ${file} is damaged${detail}.`, {
    hint: `Move it aside: mv "${file}" "${file}.damaged". No commit is lost and nothing is posted twice, but tonight's allowance counts as spent.`,
    exitCode: 1,
  });
}
