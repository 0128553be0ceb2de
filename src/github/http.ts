// Not `fetch`: loading it and compiling its HTTP parser costs more than all the rest of an idle run's requests.
import { type IncomingMessage, request as plainRequest } from "node:http";
import { request as secureRequest } from "node:https";
import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";

/** Job logs can be huge, and only their end is read. */
const LOG_TAIL_BYTES = 256 * 1024;

export interface HttpRequest {
  method: string;
  url: string;
  headers: Record<string, string>;
  body: string | undefined;
}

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
export async function exchange({ method, url, headers, body }: HttpRequest, signal: AbortSignal): Promise<HttpReply> {
  const send = url.startsWith("https:") ? secureRequest : plainRequest;
  const length = body === undefined ? {} : { "content-length": Buffer.byteLength(body) };
  const options = { method, signal, headers: { ...headers, ...length, "accept-encoding": "gzip" } };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    send(url, options, resolve).on("error", reject).end(body);
  });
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
