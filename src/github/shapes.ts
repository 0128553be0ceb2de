import * as z from "zod";

// In this folder, a name that ends in `Schema` describes a value as ralph keeps it. The others parse GitHub's replies.

/** A login, or null for a deleted account. A bot's ends in `[bot]`, which GraphQL leaves out. */
export const loginSchema = z.string().nullable();
export type Login = z.infer<typeof loginSchema>;

export const ACTOR = "{ __typename login }";
export const actor: z.ZodType<Login> = z
  .object({ __typename: z.string(), login: z.string() })
  .nullable()
  .transform((it) => it && (it.__typename === "Bot" ? it.login.replace(/(\[bot\])?$/, "[bot]") : it.login));

/** Milliseconds since the epoch. */
export const time: z.ZodType<number> = z.iso.datetime({ offset: true }).transform(Date.parse);

export const text: z.ZodType<string> = z
  .string()
  .nullable()
  .transform((body) => (body ?? "").replace(/\r\n?/g, "\n"));

export const databaseId: z.ZodType<string> = z.union([z.string(), z.number()]).transform(String);

/** The items of a connection. GitHub sends null in place of one that the token may not see. */
export function nodes<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z.object({ nodes: z.array(item.nullable()) }).transform((page) => page.nodes.filter((node) => node !== null));
}

export const labelNames: z.ZodType<string[]> = nodes(z.object({ name: z.string() }).transform((label) => label.name));

/** Something a person wrote: a comment, a review's body, an inline comment. */
export const commentSchema = z.object({
  /** The GraphQL id. */
  id: z.string(),
  /** The REST id. */
  fullDatabaseId: z.string(),
  url: z.string(),
  body: z.string(),
  createdAt: z.number(),
  /** Later than `createdAt` for what was written in a draft review. */
  publishedAt: z.number().nullable(),
  lastEditedAt: z.number().nullable(),
  author: loginSchema,
  /** Whoever changed it last, if anyone did. */
  editor: loginSchema,
  isMinimized: z.boolean(),
});
export type Comment = z.infer<typeof commentSchema>;

export const pullStateSchema = z.enum(["OPEN", "CLOSED", "MERGED"]);

export const COMMENT = `id fullDatabaseId url body createdAt publishedAt lastEditedAt isMinimized author ${ACTOR} editor ${ACTOR}`;
export const commentFields = {
  ...commentSchema.shape,
  fullDatabaseId: databaseId,
  body: text,
  createdAt: time,
  publishedAt: time.nullable(),
  lastEditedAt: time.nullable(),
  author: actor,
  editor: actor,
};
export const comment: z.ZodType<Comment> = z.object(commentFields);
