// A view is a plain object with one entry per implemented field: a value, or a function of the field's arguments.
// A connection is given as an array of views, or as `{ items, …extra fields }`, and is paged here.
import { type GraphQLResolveInfo, getNamedType, responsePathAsArray } from "graphql";
import type { Caller } from "../world/model.ts";
import { Refusal, unimplemented } from "../world/refusal.ts";
import type { World } from "../world/world.ts";
import type { Workload } from "./workload.ts";

export type View = Record<string, unknown>;
/** The world, and who is looking at it. */
export type Sight = { world: World; caller: Caller };
export type Order = { field: string; direction: "ASC" | "DESC" };

type Paging = { first?: number | null; last?: number | null; after?: string | null; before?: string | null };

/** The state of one request. `nulls` lists the paths to set to null once graphql-js has finished. */
export type Execution = { workload: Workload; nulls: (string | number)[][] };

/** The error for a null that the schema forbids. GitHub gives it no type. */
export class ForbiddenNull extends Error {}

/** Marks a view that is sent as null although the schema forbids that, which graphql-js cannot do. */
export const SENT_AS_NULL = Symbol();

const PAGING = ["first", "last", "after", "before"];

export function resolveField(view: View, args: View, execution: Execution, info: GraphQLResolveInfo): unknown {
  const name = `${info.parentType.name}.${info.fieldName}`;
  if (info.parentType.name.startsWith("__")) return view[info.fieldName];
  if (!(info.fieldName in view)) unimplemented(`the field ${name}`);
  execution.workload.charge(info);
  const read = new Set<string | symbol>(PAGING);
  const watched = new Proxy(args, { get: (target, key) => read.add(key) && Reflect.get(target, key) });
  const field = view[info.fieldName];
  const value = typeof field === "function" ? field(watched) : field;
  const given = info.fieldNodes[0]?.arguments?.map((each) => each.name.value) ?? [];
  const ignored = given.find((each) => !read.has(each) && (args[each] ?? null) !== null);
  if (ignored) unimplemented(`the argument ${ignored} of ${name}`);
  if (value?.[SENT_AS_NULL]) execution.nulls.push(responsePathAsArray(info.path));
  if (!value || !getNamedType(info.returnType).name.endsWith("Connection")) return value;
  const { items, ...extra } = Array.isArray(value) ? { items: value } : (value as { items: View[] });
  return { ...paginate(items, args), ...extra };
}

/** A cursor names its item, so that paging survives the removal of earlier items. */
function paginate(items: View[], { first, last, after, before }: Paging): View {
  const cursorAt = (index: number) => Buffer.from(`cursor:${index}:${items[index]?.id ?? ""}`).toString("base64");
  const indexOf = (cursor: string, ifGone: number) => {
    const [, index, id] = /^cursor:(\d+):(.*)$/.exec(Buffer.from(cursor, "base64").toString()) ?? [];
    if (!index) throw new Refusal(400, `\`${cursor}\` does not appear to be a valid cursor.`);
    const found = id ? items.findIndex((item) => item.id === id) : Number(index);
    return found >= 0 ? found : Number(index) + ifGone;
  };
  let start = after ? indexOf(after, -1) + 1 : 0;
  let end = before ? indexOf(before, 0) : items.length;
  if (first) end = Math.min(end, start + first);
  if (last) start = Math.max(start, end - last);
  const nodes = items.slice(start, end);
  const any = nodes.length > 0;
  return {
    nodes,
    edges: () => nodes.map((node, index) => ({ node, cursor: cursorAt(start + index) })),
    totalCount: items.length,
    pageInfo: {
      hasNextPage: end < items.length,
      hasPreviousPage: start > 0,
      startCursor: any ? cursorAt(start) : null,
      endCursor: any ? cursorAt(start + nodes.length - 1) : null,
    },
  };
}

/** Sorts by CREATED_AT, UPDATED_AT, NAME and the like. Ties stay in the order of creation. */
export function ordered<T extends object>(items: T[], order: Order | null | undefined): T[] {
  if (!order) return items;
  const key = order.field.toLowerCase().replace("_at", "At");
  const sortKey = (item: T) =>
    key in item ? String(item[key as keyof T]) : unimplemented(`ordering by ${order.field}`);
  const byCreation = key === "createdAt" && !items.some((item) => key in item);
  const sorted = byCreation ? [...items] : items.toSorted((one, other) => sortKey(one).localeCompare(sortKey(other)));
  return order.direction === "DESC" ? sorted.reverse() : sorted;
}

export function upper(text: string | null | undefined): string | null {
  return text?.toUpperCase() ?? null;
}
