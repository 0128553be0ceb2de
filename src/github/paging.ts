import * as z from "zod";
import { type GitHub, type GraphqlError, graphqlFailure, parseReply, repoVariables } from "./client.ts";
import { hasStatus } from "./errors.ts";

/** A GraphQL connection that is read to its end. */
export interface PagedField {
  field: string;
  /** Arguments besides the paging ones. */
  filter?: string;
  selection: string;
  pageSize?: number;
}

export const pageInfoSchema = z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() });
const page = z.object({ pageInfo: pageInfoSchema, nodes: z.array(z.unknown()) });
const identified = z.looseObject({ id: z.string() });

/** The connection's first page, as part of a query. */
export function firstPage({ field, filter, selection, pageSize = 100 }: PagedField, after = ""): string {
  const parameters = [`first: ${pageSize}`, filter, after].filter(Boolean).join(", ");
  return `${field}(${parameters}) { pageInfo { hasNextPage endCursor } nodes { ${selection} } }`;
}

/** `node`, of the GraphQL type `type`, with the remaining pages of its connections added. */
export async function withAllPages(
  github: GitHub,
  node: unknown,
  type: string,
  connections: readonly PagedField[],
): Promise<Record<string, unknown>> {
  const whole = parseReply(identified, node);
  for (const connection of connections) {
    let current = parseReply(page, whole[connection.field]);
    const all = [...current.nodes];
    while (current.pageInfo.hasNextPage) {
      const selection = firstPage({ ...connection, pageSize: 100 }, "after: $after");
      const query = `query($id: ID!, $after: String) { node(id: $id) { ... on ${type} { ${selection} } } }`;
      const { data, errors } = await github.queryPartial(() => query, {
        id: whole.id,
        after: current.pageInfo.endCursor,
      });
      throwUnlessHidden(errors);
      current = parseReply(page, parseReply(z.looseObject({}), data.node)[connection.field]);
      all.push(...current.nodes);
    }
    whole[connection.field] = { nodes: all };
  }
  return whole;
}

/** What the token may not see, or what no longer exists, comes back as null beside an error. Any other error is real. */
export function throwUnlessHidden(errors: readonly GraphqlError[]): void {
  const real = errors.find(({ type }) => type !== "NOT_FOUND" && type !== "FORBIDDEN");
  if (real) throw graphqlFailure(real);
}

/** Reads `items` in batches, halving one that GitHub gives up on. Only a single item is worth a plain retry. */
export async function inBatches<Item, Result>(
  items: readonly Item[],
  size: number,
  read: (batch: Item[], options: { retry: boolean }) => Promise<Result[]>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (let done = 0, limit = size; done < items.length; ) {
    const batch = items.slice(done, done + limit);
    try {
      results.push(...(await read(batch, { retry: batch.length === 1 })));
      done += batch.length;
    } catch (error) {
      if (batch.length === 1 || !hasStatus(error, 0, 500, 502, 503, 504)) throw error;
      limit = Math.ceil(batch.length / 2);
    }
  }
  return results;
}

/** Nodes by id, less those that no longer exist. */
export function readNodes(
  github: GitHub,
  ids: readonly string[],
  size: number,
  selection: () => string,
): Promise<unknown[]> {
  return inBatches(ids, size, async (batch, options) => {
    const query = (): string => `query($ids: [ID!]!) { nodes(ids: $ids) { ${selection()} } }`;
    const { data, errors } = await github.queryPartial(query, { ids: batch }, options);
    throwUnlessHidden(errors);
    return parseReply(z.array(z.unknown()), data.nodes).filter((node) => node !== null);
  });
}

/** What a query for several repos needs: its parameters `$owner0`, `$name0` and so on, and their values. */
export function numberedRepos(names: readonly string[]): { parameters: string; variables: Record<string, string> } {
  const entries = names.flatMap((name, i) =>
    Object.entries(repoVariables(name)).map(([key, value]) => [key + i, value]),
  );
  return { parameters: entries.map(([key]) => `$${key}: String!`).join(", "), variables: Object.fromEntries(entries) };
}
