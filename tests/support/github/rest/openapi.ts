import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv, type AnySchema } from "ajv";
import formats from "ajv-formats";

type Operation = { query: string[]; request?: AnySchema; responses: Record<string, AnySchema> };
type Description = { operations: Record<string, Operation>; definitions: Record<string, AnySchema> };

let loaded: { ajv: Ajv; operations: Description["operations"] } | undefined;

function load(): NonNullable<typeof loaded> {
  if (loaded) return loaded;
  const path = join(import.meta.dirname, "openapi.generated.json");
  const { operations, definitions }: Description = JSON.parse(readFileSync(path, "utf8"));
  const quick = { meta: false, validateSchema: false, inlineRefs: false, code: { optimize: false } };
  // Without allErrors, the generated code nests once per property and compiles slowly.
  const ajv = new Ajv({ strict: false, logger: false, allErrors: true, ...quick });
  formats.default(ajv);
  for (const [name, schema] of Object.entries(definitions)) ajv.addSchema(schema, name);
  loaded = { ajv, operations };
  return loaded;
}

export function operationOf(route: string): Operation {
  const operation = load().operations[route];
  if (!operation) throw new Error(`${route} is not in the OpenAPI extract. Run scripts/extract-openapi.`);
  return operation;
}

/** Ajv compiles each schema on first use, and keeps it. */
function mismatch(schema: AnySchema, value: unknown): string | undefined {
  const { ajv } = load();
  return ajv.validate(schema, value) ? undefined : ajv.errorsText(ajv.errors?.slice(0, 6));
}

export function requestMismatch(route: string, body: unknown): string | undefined {
  const { request } = operationOf(route);
  return request ? mismatch(request, body ?? {}) : undefined;
}

export function replyMismatch(route: string, status: number, body: unknown): string | undefined {
  const schema = operationOf(route).responses[status];
  return schema ? mismatch(schema, body) : `status ${status} is not described`;
}
