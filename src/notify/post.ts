import { describeError, errorCode } from "../process/user-error.ts";

export interface PostRequest {
  url: string;
  headers: Record<string, string>;
  body: string;
}

/** A `user:password@` in the address is sent as a login. Errors name the host alone: the rest is a secret. */
export async function post({ url: address, headers, body }: PostRequest, signal: AbortSignal): Promise<void> {
  if (!URL.canParse(address)) throw new Error("its address is not a URL");
  const url = new URL(address);
  const login = decodeURIComponent(`${url.username}:${url.password}`);
  url.username = "";
  url.password = "";
  const response = await fetch(url, {
    method: "POST",
    headers: login === ":" ? headers : { ...headers, authorization: `Basic ${Buffer.from(login).toString("base64")}` },
    // `fetch` would replay a moved POST as a GET, which looks like success.
    redirect: "manual",
    body,
    signal,
  }).catch((error: Error) => {
    throw new Error(`${url.host} cannot be reached (${errorCode(error.cause) ?? describeError(error.cause ?? error)})`);
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`${url.host} answered ${response.status}`);
}
