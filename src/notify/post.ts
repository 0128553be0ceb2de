import type { Environment } from "../process/program.ts";
import { basicLogin, sendRequest } from "../process/send-request.ts";
import { describeError, errorCode } from "../process/user-error.ts";

export interface PostRequest {
  url: string;
  headers: Record<string, string>;
  body: string;
}

/** A `user:password@` in the address is sent as a login. Errors name the host alone: the rest is a secret. */
export async function post(
  { url: address, headers, body }: PostRequest,
  env: Environment,
  signal: AbortSignal,
): Promise<void> {
  if (!URL.canParse(address)) throw new Error("its address is not a URL");
  const url = new URL(address);
  const login = basicLogin(url);
  url.username = "";
  url.password = "";
  const all = { "user-agent": "ralph-nightly", ...headers, ...(login && { authorization: login }) };
  const response = await sendRequest({ method: "POST", url: url.href, headers: all, body }, env, signal).catch(
    (error: unknown) => {
      throw new Error(`${url.host} cannot be reached (${errorCode(error) ?? describeError(error)})`);
    },
  );
  const { statusCode = 0 } = response.destroy();
  if (statusCode < 200 || statusCode > 299) throw new Error(`${url.host} answered ${statusCode}`);
}
