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
import { type Execution, ForbiddenNull, resolveField, type View } from "./resolve.ts";
import { checkQuery, publishedSchema } from "./schema.ts";
import { queryRoot } from "./views.ts";
import { OverLimit, Workload } from "./workload.ts";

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
    if (repositories > world.switches.graphqlRepoLimit) return timeoutReply();
    const rateLimit = { ...allowance, cost, nodeCount, resetAt: toTimestamp(allowance.reset * 1000) };
    const rootValue = write ? mutationRoot({ world, caller }) : { ...queryRoot({ world, caller }), rateLimit };
    const request = { document: checked.document, operationName, variableValues: variables };
    const workLimits = write || caller.byPerson ? {} : world.switches.graphqlWorkLimits;
    const contextValue: Execution = { workload: new Workload(workLimits), nulls: [] };
    const result = executeSync({ schema, ...request, rootValue, contextValue, fieldResolver: resolveField });
    if (workLimits.timesOut && result.errors?.some((each) => each.originalError instanceof OverLimit))
      return timeoutReply();
    for (const path of contextValue.nulls) setNull(result.data, path);
    return jsonReply(200, { data: result.data, errors: result.errors?.map(describe) });
  }

  function perform(): Reply {
    const reply = answer();
    const scopes = caller && !caller.token.fineGrained && { "x-oauth-scopes": caller.token.scopes.join(", ") };
    return withHeaders(reply, { ...limitHeaders(limits.of(caller, "graphql"), "graphql"), ...scopes });
  }
  return { kind: "graphql", path: url.pathname, route: write ? `mutation ${names}` : "query", body, write, perform };
}

function timeoutReply(): Reply {
  return jsonReply(502, { data: null, errors: [{ message: TIMEOUT }] });
}

function setNull(data: View | null | undefined, [key = "", ...rest]: (string | number)[]): void {
  if (data && rest.length === 0) data[key] = null;
  else if (data) setNull(data[key] as View, rest);
}

/** An error that GitHub would not give is the stand-in's own fault, and fails the whole request. */
function describe(error: GraphQLError): unknown {
  const { originalError, path, locations, message } = error;
  if (originalError instanceof OverLimit) return { type: "RESOURCE_LIMITS_EXCEEDED", path, locations, message };
  if (originalError instanceof ForbiddenNull) return { path, locations, message };
  if (!(originalError instanceof Refusal)) throw originalError ?? error;
  const detail = (originalError.errors?.[0] as { message?: string } | undefined)?.message;
  return { type: ERROR_TYPES[originalError.status] ?? "UNPROCESSABLE", path, locations, message: detail ?? message };
}
