import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { type HttpRequest, sendRequest } from "../system/http.ts";
import type { Environment } from "../system/program.ts";

/** Job logs can be huge, and only their end is read. */
const LOG_TAIL_BYTES = 256 * 1024;

/** By lower-case name. */
export type ReplyHeaders = ReadonlyMap<string, string>;

export interface HttpReply {
  status: number;
  headers: ReplyHeaders;
  isJson: boolean;
  /** All of JSON, and the end of anything else. */
  text: string;
}

/** Sends one request, and follows no redirect. A reply that was cut off is an error. */
export async function exchange(request: HttpRequest, env: Environment, signal: AbortSignal): Promise<HttpReply> {
  const headers = { ...request.headers, "accept-encoding": "gzip" };
  const response = await sendRequest({ ...request, headers }, env, signal);
  const isJson = /json/.test(response.headers["content-type"] ?? "");
  const isEmpty = response.statusCode === 204 || response.headers["content-length"] === "0";
  const isPacked = !isEmpty && response.headers["content-encoding"] === "gzip";
  const content = isPacked ? pipeline(response, createGunzip(), () => {}) : response;
  return {
    status: response.statusCode ?? 0,
    headers: new Map(Object.entries(response.headers).map(([name, value]) => [name, String(value)])),
    isJson,
    text: (isJson ? Buffer.concat(await content.toArray()) : await readTail(content)).toString(),
  };
}

async function readTail(content: Readable): Promise<Buffer> {
  let kept = Buffer.alloc(0);
  for await (const chunk of content) kept = Buffer.concat([kept, chunk]).subarray(-LOG_TAIL_BYTES);
  return kept;
}
