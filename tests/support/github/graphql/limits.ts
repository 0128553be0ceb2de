// The rules that GitHub applies to a query before it runs, and that graphql-js knows nothing of.
import {
  type DocumentNode,
  type FieldNode,
  type GraphQLNamedType,
  type GraphQLObjectType,
  getArgumentValues,
  getNamedType,
  Kind,
  type OperationDefinitionNode,
  type SelectionSetNode,
} from "graphql";
import { publishedSchema } from "./schema.ts";

export type Measure = { cost: number; nodeCount: number; repositories: number; errors: unknown[] };

const MAX_NODES = 500_000;

export function measureQuery(
  document: DocumentNode,
  operation: OperationDefinitionNode,
  variables: Record<string, unknown>,
): Measure {
  const schema = publishedSchema();
  const fragments = document.definitions.filter((each) => each.kind === Kind.FRAGMENT_DEFINITION);
  const measure: Measure = { cost: 1, nodeCount: 0, repositories: 0, errors: [] };
  let requests = 0;

  function fieldsOf(set: SelectionSetNode | undefined, type: GraphQLNamedType): [FieldNode, GraphQLNamedType][] {
    return (set?.selections ?? []).flatMap((selection): [FieldNode, GraphQLNamedType][] => {
      if (selection.kind === Kind.FIELD) return [[selection, type]];
      const inline = selection.kind === Kind.INLINE_FRAGMENT;
      const fragment = inline ? selection : fragments.find(({ name }) => name.value === selection.name.value);
      return fieldsOf(fragment?.selectionSet, schema.getType(fragment?.typeCondition?.name.value ?? "") ?? type);
    });
  }

  function walk(set: SelectionSetNode | undefined, type: GraphQLNamedType, parents: number, path: string[]): void {
    for (const [node, parent] of fieldsOf(set, type)) {
      if (!node.selectionSet || node.name.value.startsWith("__")) continue;
      const field = (parent as GraphQLObjectType).getFields()[node.name.value];
      if (!field) continue;
      const args = getArgumentValues(field, node, variables) as { first?: number; last?: number; ids?: string[] };
      const inner = getNamedType(field.type);
      const here = [...path, (node.alias ?? node.name).value];
      const size = args.first ?? args.last ?? args.ids?.length;
      if (parent.name === "Query" && field.name === "repository") measure.repositories++;
      if (inner.name.endsWith("Connection")) {
        const listsItems = fieldsOf(node.selectionSet, inner).some(([{ name }]) => /^(nodes|edges)$/.test(name.value));
        const error = pagingError(field.name, args, listsItems);
        if (error) measure.errors.push({ ...error, path: here });
        requests += parents;
        measure.nodeCount += parents * (size ?? 0);
      }
      walk(node.selectionSet, inner, parents * (size ?? 1), here);
    }
  }

  walk(operation.selectionSet, schema.getRootType(operation.operation) as GraphQLObjectType, 1, []);
  if (measure.nodeCount > MAX_NODES && measure.errors.length === 0) {
    const count = measure.nodeCount.toLocaleString("en-US");
    const message = `This query requests up to ${count} possible nodes which exceeds the maximum limit of 500,000.`;
    measure.errors.push({ type: "MAX_NODE_LIMIT_EXCEEDED", message });
  }
  return { ...measure, cost: Math.max(1, Math.round(requests / 100)) };
}

function pagingError(
  name: string,
  { first, last }: { first?: number | null; last?: number | null },
  listsItems: boolean,
): { type: string; message: string } | undefined {
  const size = first ?? last ?? null;
  const connection = `the \`${name}\` connection`;
  const which = typeof first === "number" ? "`first`" : "`last`";
  if (size === null) {
    const message = `You must provide a \`first\` or \`last\` value to properly paginate ${connection}.`;
    return listsItems ? { type: "MISSING_PAGINATION_BOUNDARIES", message } : undefined;
  }
  if (typeof first === "number" && typeof last === "number") {
    const message = `Passing both \`first\` and \`last\` to paginate ${connection} is not supported.`;
    return { type: "INVALID_PAGINATION", message };
  }
  if (size < 1) return { type: "INVALID_PAGINATION", message: `${which} on ${connection} cannot be less than one.` };
  const message = `Requesting ${size} records on ${connection} exceeds the ${which} limit of 100 records.`;
  return size > 100 ? { type: "EXCESSIVE_PAGINATION", message } : undefined;
}
