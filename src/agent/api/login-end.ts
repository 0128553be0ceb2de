import * as z from "zod";

/** A login lasts about a month from signing in, however often its tokens are renewed. */
export const loginEndSchema = z.discriminatedUnion("kind", [
  // The date that the service stated.
  z.object({ kind: z.literal("dated"), at: z.number() }),
  // The service has refused to renew it.
  z.object({ kind: z.literal("expired") }),
]);
export type LoginEnd = z.infer<typeof loginEndSchema>;
