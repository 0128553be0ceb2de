import { executeSync, type GraphQLError, getOperationAST, getVariableValues, Kind } from "graphql";
import {
  errorReply,
  type Incoming,
  jsonReply,
  type Prepared,
  parseBody,
  type Reply,
  withHeaders,
} from "../exchange.ts";
import { limitHeaders, primaryLimitReply, type RateLimits, spend } from "../rate-limits.ts";
import { Refusal } from "../world/refusal.ts";
import { toTimestamp, type World } from "../world/world.ts";
import { measureQuery } from "./limits.ts";
import { mutationRoot } from "./mutations.ts";
import { resolveField } from "./resolve.ts";
import { checkQuery, publishedSchema } from "./schema.ts";
import { queryRoot } from "./views.ts";

type Payload = { query?: unknown; variables?: Record<string, unknown> | null; operationName?: string };

const ERROR_TYPES: Record<number, string> = { 400: "INVALID_CURSOR_ARGUMENTS", 403: "FORBIDDEN", 404: "NOT_FOUND" };
const TIMEOUT =
  "Something went wrong while executing your query. This may be the result of a timeout, or it could be a GitHub bug.";

export function prepareGraphql(world: World, limits: RateLimits, incoming: Incoming): Prepared | undefined {
  const { method, url, caller } = incoming;
  if (method !== "POST" || !["/graphql", "/api/graphql"].includes(url.pathname)) return undefined;
  const body = parseBody(incoming.body);
  const { query, variables, operationName } = (body ?? {}) as Payload;
  const checked =
    typeof query === "string"
      ? checkQuery(query, world.switches.oldSchema)
      : { errors: [{ message: "A query attribute must be specified and must be a string." }] };
  const operation = "document" in checked ? getOperationAST(checked.document, operationName) : undefined;
  const write = operation?.operation === "mutation";
  const names = operation?.selectionSet.selections.flatMap((each) => (each.kind === Kind.FIELD ? each.name.value : []));

  function answer(): Reply {
    if (!caller) return errorReply(401, incoming.headers.authorization ? "Bad credentials" : "Requires authentication");
    const allowance = limits.of(caller, "graphql");
    if (allowance.remaining === 0) return primaryLimitReply("graphql", allowance.reset);
    if ("errors" in checked) return jsonReply(200, checked);
    if (!operation) return jsonReply(200, { errors: [{ message: "An operation name is required" }] });
    const schema = publishedSchema();
    const values = getVariableValues(schema, operation.variableDefinitions ?? [], variables ?? {});
    if (values.errors) return jsonReply(200, { errors: values.errors });
    const { cost, nodeCount, repositories, errors } = measureQuery(checked.document, operation, values.coerced);
    if (errors.length > 0) return jsonReply(200, { errors });
    spend(allowance, cost);
    if (repositories > world.switches.graphqlRepoLimit)
      return jsonReply(502, { data: null, errors: [{ message: TIMEOUT }] });
    const rateLimit = { ...allowance, cost, nodeCount, resetAt: toTimestamp(allowance.reset * 1000) };
    const rootValue = write ? mutationRoot({ world, caller }) : { ...queryRoot({ world, caller }), rateLimit };
    const request = { document: checked.document, operationName, variableValues: variables };
    const result = executeSync({ schema, ...request, rootValue, fieldResolver: resolveField });
    return jsonReply(200, { data: result.data, errors: result.errors?.map(describe) });
  }

  function perform(): Reply {
    const reply = answer();
    const scopes = caller && !caller.token.fineGrained && { "x-oauth-scopes": caller.token.scopes.join(", ") };
    return withHeaders(reply, { ...limitHeaders(limits.of(caller, "graphql"), "graphql"), ...scopes });
  }
  return { kind: "graphql", path: url.pathname, route: write ? `mutation ${names}` : "query", body, write, perform };
}

/** Anything but a refusal is the stand-in's own fault, and fails the whole request. */
function describe(error: GraphQLError): unknown {
  const { originalError, path, locations, message } = error;
  if (!(originalError instanceof Refusal)) throw originalError ?? error;
  const detail = (originalError.errors?.[0] as { message?: string } | undefined)?.message;
  return { type: ERROR_TYPES[originalError.status] ?? "UNPROCESSABLE", path, locations, message: detail ?? message };
}
