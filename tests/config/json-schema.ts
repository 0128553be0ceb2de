import { z } from "zod";
import { configSchema } from "../../src/config/schema.ts";

/** The JSON Schema for editors. It checks keys and shapes; ralph itself checks the values. */
export function makeJsonSchema() {
  const schema = z.toJSONSchema(configSchema, { io: "input", target: "draft-7" });
  return { title: "ralph configuration", ...loosen(schema) };
}

/** Adds what the loader allows before zod sees the file: any value may be empty, and a repo may be a bare name. */
function loosen(schema) {
  const { anyOf = [schema], ...rest } = schema;
  const types = anyOf.flatMap(({ type }) => type);
  const loose = { ...Object.assign({}, ...anyOf), ...rest, type: [...types, "null"] };
  if (loose.items) loose.items = loosen(loose.items);
  if (loose.additionalProperties) loose.additionalProperties = loosen(loose.additionalProperties);
  if (loose.properties) {
    loose.properties = Object.fromEntries(Object.entries(loose.properties).map(([key, it]) => [key, loosen(it)]));
  }
  if (loose.properties?.name || loose.items?.properties) loose.type.unshift("string");
  return loose;
}

/** Every setting, as a path such as `repos[].agent.model`. */
export function listKeys(schema = makeJsonSchema(), prefix = ""): string[] {
  return Object.entries(schema.properties).flatMap(([key, value]) => {
    if (value.items?.properties) return listKeys(value.items, `${prefix}${key}[].`);
    return value.properties ? listKeys(value, `${prefix}${key}.`) : [prefix + key];
  });
}

/** Less the sections that a repo may override, which are described once. */
export const listOwnKeys = () => listKeys().filter((key) => !/^repos\[\]\.\w+\./.test(key));
