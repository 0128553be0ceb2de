import type * as z from "zod";

// For JSON that others write and keep changing, such as Claude Code's stream. It is picked apart field by field, and
// whatever is missing or of another type reads as absent.

export type Fields = Readonly<Record<string, unknown>>;

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function fieldsOf(value: unknown): Fields {
  return isFields(value) ? value : {};
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function textOf(value: unknown): string | null {
  return typeof value === "string" ? value : null;
}

export function numberOf(value: unknown): number | null {
  return typeof value === "number" && Number.isFinite(value) ? value : null;
}

/** The object that a piece of JSON holds, or null. */
export function parseFields(json: string): Fields | null {
  try {
    const value: unknown = JSON.parse(json);
    return isFields(value) ? value : null;
  } catch {
    return null;
  }
}

/** Null if it is not JSON, or not of that shape. */
export function parseJsonAs<T>(json: string | undefined, schema: z.ZodType<T>): T | null {
  try {
    // Most shapes are read once in a process, so compiling a parser for them would cost more than it saves.
    return schema.safeParse(JSON.parse(json ?? ""), { jitless: true }).data ?? null;
  } catch {
    return null;
  }
}
