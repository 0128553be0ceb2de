// Saves a SQLite database as SQL, and restores it. Nothing here knows ralph's tables.
import Database from "better-sqlite3";

export function dumpDatabase(file: string): string {
  const database = new Database(file);
  const lines = [`PRAGMA user_version = ${database.pragma("user_version", { simple: true })};`];
  const schema = database.prepare("SELECT type, name, sql FROM sqlite_schema WHERE sql IS NOT NULL").all();
  for (const { type, name, sql } of schema) {
    lines.push(`${sql};`);
    if (type !== "table") continue;
    const values = database.pragma(`table_info(${name})`).map((column) => `quote("${column.name}")`);
    const rows = database.prepare(`SELECT ${values} FROM ${name}`).raw().all();
    lines.push(...rows.map((row) => `INSERT INTO ${name} VALUES (${row.join(", ")});`));
  }
  database.close();
  return `${lines.join("\n")}\n`;
}

export function loadDatabase(file: string, sql: string): void {
  const database = new Database(file);
  database.pragma("journal_mode = WAL");
  database.exec(`BEGIN; ${sql} COMMIT;`).close();
}
