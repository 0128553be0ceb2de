import * as z from "zod";
import { fingerprint } from "../system/fingerprint.ts";
import { type Batching, halved, inBatches, withSmallerPages } from "./batches.ts";
import { type GitHub, type GraphqlError, graphqlFailure, parseReply, repoVariables } from "./client.ts";
import { type GitHubError, isIsolatedFailure } from "./errors.ts";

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
export function firstPage({ field, filter, selection, pageSize = 100 }: PagedField, halvings = 0, after = ""): string {
  const parameters = [`first: ${halved(pageSize, halvings)}`, filter, after].filter(Boolean).join(", ");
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
      const variables = { id: whole.id, after: current.pageInfo.endCursor };
      current = await withSmallerPages(github, `${type}.${connection.field}`, async ({ halvings, retry }) => {
        const selection = firstPage({ ...connection, pageSize: 100 }, halvings, "after: $after");
        const query = `query($id: ID!, $after: String) { node(id: $id) { ... on ${type} { ${selection} } } }`;
        const { data, errors } = await github.queryPartial(() => query, variables, { retry });
        throwUnlessHidden(errors);
        return parseReply(page, parseReply(z.looseObject({}), data.node)[connection.field]);
      });
      all.push(...current.nodes);
    }
    whole[connection.field] = { nodes: all };
  }
  return whole;
}

/** What the token may not see, or what no longer exists, comes back as null beside an error. Any other error is real. */
export function throwUnlessHidden(errors: readonly GraphqlError[]): void {
  const real = errors.find((error) => !["NOT_FOUND", "FORBIDDEN"].includes(error.type ?? "") && !isDeletedLabel(error));
  if (real) throw graphqlFailure(real);
}

/** An event must have a label, so one whose label was deleted can come back as null, with an error that has no type. */
function isDeletedLabel({ type, path = [] }: GraphqlError): boolean {
  return !type && /(^|\.)(timelineItems|restarts)\.nodes\.\d+(\.label\b.*)?$/.test(path.join("."));
}

/** Nodes by id, less those that no longer exist. */
export function readNodes(
  github: GitHub,
  ids: readonly string[],
  size: number,
  selection: (halvings: number) => string,
): Promise<unknown[]> {
  return inBatches(github, { kind: fingerprint(selection(0), 12), size }, ids, async (batch, { halvings, retry }) => {
    const { data, errors } = await github.queryPartial(
      () => nodesQuery(selection(halvings)),
      { ids: batch },
      { retry },
    );
    throwUnlessHidden(errors);
    return parseReply(z.array(z.unknown()), data.nodes).filter((node) => node !== null);
  });
}

/** A node that could not be read. `wasAnswered` is false if the whole request for it failed. */
export interface NodeFailure {
  id: string;
  error: GitHubError;
  wasAnswered: boolean;
}

export interface NodeResults<T> {
  items: T[];
  failures: NodeFailure[];
}

/** Like `readNodes`, but each node fails alone. `complete` gets a node, and the errors for its hidden parts. */
export async function readEachNode<T>(
  github: GitHub,
  batching: Batching,
  ids: readonly string[],
  selection: (halvings: number) => string,
  complete: (node: unknown, hidden: GraphqlError[]) => T | Promise<T>,
): Promise<NodeResults<T>> {
  const answers = await inBatches<string, { id: string; node: unknown; errors: GraphqlError[] } | NodeFailure>(
    github,
    batching,
    ids,
    async (batch, { halvings, retry }) => {
      const query = (): string => nodesQuery(selection(halvings));
      const { data, errors } = await github.queryPartial(query, { ids: batch }, { retry });
      throwUnlessHidden(errors.filter(({ path }) => typeof path?.[1] !== "number"));
      const nodes = parseReply(z.array(z.unknown()), data.nodes);
      return batch.map((id, i) => ({ id, node: nodes[i], errors: errors.filter(({ path }) => path?.[1] === i) }));
    },
    (id, error) => ({ id, error, wasAnswered: false }),
  );
  const results: NodeResults<T> = { items: [], failures: answers.filter((answer) => "error" in answer) };
  for (const { id, node, errors } of answers.filter((answer) => "node" in answer)) {
    try {
      throwUnlessHidden(errors);
      if (node) results.items.push(await complete(node, errors));
    } catch (error) {
      if (!isIsolatedFailure(error)) throw error;
      results.failures.push({ id, error, wasAnswered: true });
    }
  }
  return results;
}

/** For a caller that needs every node. */
export function requireAll<T>({ items, failures: [failure] }: NodeResults<T>): T[] {
  if (failure) throw failure.error;
  return items;
}

function nodesQuery(selection: string): string {
  return `query($ids: [ID!]!) { nodes(ids: $ids) { ${selection} } }`;
}

/** What a query for several repos needs: its parameters `$owner0`, `$name0` and so on, and their values. */
export function numberedRepos(names: readonly string[]): { parameters: string; variables: Record<string, string> } {
  const entries = names.flatMap((name, i) =>
    Object.entries(repoVariables(name)).map(([key, value]) => [key + i, value]),
  );
  return { parameters: entries.map(([key]) => `$${key}: String!`).join(", "), variables: Object.fromEntries(entries) };
}
