import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  buildClientSchema,
  type DocumentNode,
  GraphQLError,
  type GraphQLSchema,
  parse,
  specifiedRules,
  type ValidationRule,
  validate,
} from "graphql";

// The package's entry point builds a second copy of the schema, so its data file is read directly.
const SCHEMA_FILE = join(import.meta.dirname, "../../../../node_modules/@octokit/graphql-schema/schema.json");
const NEWER_FIELDS = new Set([
  ...["blockedBy", "blocking", "issueDependenciesSummary", "addBlockedBy", "duplicateOf"],
  ...["subIssues", "subIssuesSummary", "parent", "isCopilotCodeReview", "hasPullRequestsEnabled"],
]);

let schema: GraphQLSchema | undefined;
const checked = new Map<string, { document: DocumentNode } | { errors: unknown[] }>();

export function publishedSchema(): GraphQLSchema {
  if (schema) return schema;
  const introspection = JSON.parse(readFileSync(SCHEMA_FILE, "utf8"));
  schema = buildClientSchema(introspection.data ?? introspection, { assumeValid: true });
  return schema;
}

const withoutNewerFields: ValidationRule = (context) => ({
  Field(node) {
    if (!NEWER_FIELDS.has(node.name.value) || !context.getFieldDef()) return;
    const message = `Cannot query field "${node.name.value}" on type "${context.getParentType()}".`;
    context.reportError(new GraphQLError(message, { nodes: node }));
  },
});

export function checkQuery(text: string, oldSchema: boolean): { document: DocumentNode } | { errors: unknown[] } {
  const key = `${oldSchema} ${text}`;
  const result = checked.get(key) ?? parseAndValidate(text, oldSchema);
  if (checked.size > 500) checked.clear();
  checked.set(key, result);
  return result;
}

function parseAndValidate(text: string, oldSchema: boolean): ReturnType<typeof checkQuery> {
  try {
    const document = parse(text);
    const errors = validate(publishedSchema(), document, [
      ...specifiedRules,
      ...(oldSchema ? [withoutNewerFields] : []),
    ]);
    return errors.length > 0 ? { errors: errors.map(inGitHubsWords) } : { document };
  } catch (error) {
    if (error instanceof GraphQLError) return { errors: [error.toJSON()] };
    throw error;
  }
}

function inGitHubsWords(error: GraphQLError): unknown {
  const [, fieldName, typeName] = /^Cannot query field "(\w+)" on type "(\w+)"/.exec(error.message) ?? [];
  if (!fieldName) return error.toJSON();
  return {
    path: ["query", fieldName],
    extensions: { code: "undefinedField", typeName, fieldName },
    locations: error.locations,
    message: `Field '${fieldName}' doesn't exist on type '${typeName}'`,
  };
}
