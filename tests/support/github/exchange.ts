import type { IncomingHttpHeaders } from "node:http";
import type { Caller } from "./world/model.ts";

/** The User-Agent of `person()`. */
export const PERSON_AGENT = "person";

export type Incoming = {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: Buffer;
  caller: Caller | null;
};
export type Reply = { status: number; headers: Record<string, string>; body: Buffer | string };

export type LoggedRequest = {
  kind: "rest" | "graphql" | "git";
  method: string;
  /** Without the query string, and without `/api/v3`. */
  path: string;
  /**
   * REST: GitHub's template, such as `POST /repos/{owner}/{repo}/pulls`. GraphQL: `query`, or `mutation pinIssue`.
   * Git: `git fetch` (the first request of a fetch, clone or ls-remote) and then `git fetch data`;
   * `git push refs` and then `git push` (the request that moves refs).
   */
  route: string;
  query: Record<string, string>;
  headers: IncomingHttpHeaders;
  login: string | null;
  byPerson: boolean;
  /** The parsed JSON; for `git push`, `{ updates: [{ ref, from, to }] }`. */
  body: unknown;
  write: boolean;
  /** Null until it is answered, and for ever if it is not. */
  status: number | null;
};

/** A request that has been understood, but has had no effect yet. */
export type Prepared = Pick<LoggedRequest, "kind" | "path" | "route" | "body" | "write"> & {
  /** Git's first, unauthenticated try is no place for a fault. */
  isChallenge?: boolean;
  perform: () => Reply | Promise<Reply>;
};

export function jsonReply(status: number, body: unknown, headers: Record<string, string> = {}): Reply {
  return {
    status,
    headers: { "content-type": "application/json; charset=utf-8", ...headers },
    body: JSON.stringify(body),
  };
}

export function errorReply(status: number, message: string, errors?: unknown[]): Reply {
  const documentation = { documentation_url: "https://docs.github.com/rest", status: String(status) };
  return jsonReply(status, { message, errors, ...documentation });
}

export function textReply(status: number, body: string | Buffer, headers: Record<string, string> = {}): Reply {
  return { status, headers: { "content-type": "text/plain", ...headers }, body };
}

export function withHeaders(reply: Reply, headers: Record<string, string>): Reply {
  return { ...reply, headers: { ...headers, ...reply.headers } };
}

/** Undefined for an empty body; the raw text for one that is not JSON. */
export function parseBody(body: Buffer): unknown {
  try {
    return body.length > 0 ? JSON.parse(body.toString()) : undefined;
  } catch {
    return body.toString();
  }
}
