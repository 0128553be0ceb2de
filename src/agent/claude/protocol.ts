import { type Fields, fieldsOf, textOf } from "../../system/json-fields.ts";

/** The flags that make Claude Code talk in lines of JSON, both ways. */
export const STREAM_ARGS: readonly string[] = [
  "-p",
  ...["--input-format", "stream-json"],
  ...["--output-format", "stream-json"],
  "--verbose",
];

/** `client_composed` keeps the text plain: without it `@~/file` attaches that file and `/command` runs. */
export function userMessage(prompt: string): object {
  return { type: "user", client_composed: true, message: { role: "user", content: prompt } };
}

/** A request to Claude Code itself, which costs no model call. Its subtype doubles as its id. */
export function controlRequest(subtype: string, parameters: object = {}): object {
  return { type: "control_request", request_id: subtype, request: { subtype, ...parameters } };
}

export interface ControlAnswer {
  subtype: string;
  /** Null if Claude Code refused the request. */
  answer: Fields | null;
}

export function parseControlAnswer(message: Fields): ControlAnswer | null {
  if (message.type !== "control_response") return null;
  const { request_id, subtype, response } = fieldsOf(message.response);
  return { subtype: textOf(request_id) ?? "", answer: subtype === "success" ? fieldsOf(response) : null };
}
