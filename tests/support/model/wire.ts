import { randomUUID } from "node:crypto";
import type { ServerResponse } from "node:http";
import type { Failure, Reply, ToolResult } from "./turns.ts";

export function sendJson(response: ServerResponse, status: number, body: unknown, headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}

export function sendFailure(response: ServerResponse, { status, type, message }: Failure, headers = {}) {
  sendJson(response, status, { type: "error", error: { type, message } }, headers);
}

/** A reply as the Messages API streams it. */
export function sendReply(response: ServerResponse, model: string, { blocks, tokens }: Reply, headers = {}) {
  const id = (prefix: string) => `${prefix}_${randomUUID().replaceAll("-", "")}`;
  const send = (type: string, fields = {}) =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
  const usage = { input_tokens: tokens?.input ?? 100, output_tokens: tokens?.output ?? 20 };
  response.writeHead(200, { "content-type": "text/event-stream", ...headers });
  const message = { id: id("msg"), type: "message", role: "assistant", model, content: [], stop_reason: null };
  send("message_start", { message: { ...message, usage: { ...usage, output_tokens: 1 } } });
  for (const [index, block] of blocks.entries()) {
    const [content_block, delta] =
      block.type === "text"
        ? [
            { type: "text", text: "" },
            { type: "text_delta", text: block.text },
          ]
        : [
            { type: "tool_use", id: id("toolu"), name: block.name, input: {} },
            { type: "input_json_delta", partial_json: JSON.stringify(block.input) },
          ];
    send("content_block_start", { index, content_block });
    send("content_block_delta", { index, delta });
    send("content_block_stop", { index });
  }
  const stop_reason = blocks.some(({ type }) => type === "tool_use") ? "tool_use" : "end_turn";
  send("message_delta", { delta: { stop_reason, stop_sequence: null }, usage });
  send("message_stop");
  response.end();
}

const blocksIn = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []));
const textsIn = (content): string[] => blocksIn(content).flatMap((block) => block.text ?? []);

/** Claude Code puts its reminders, CLAUDE.md among them, in blocks before the prompt. */
export function promptOf(body): string {
  const texts = textsIn(body.messages.find(({ role }) => role === "user").content);
  return texts.findLast((text) => !text.startsWith("<system-reminder>")) ?? texts.at(-1) ?? "";
}

export function toolResultsOf(body): ToolResult[] {
  return body.messages
    .flatMap(({ content }) => blocksIn(content))
    .filter(({ type }) => type === "tool_result")
    .map((block) => ({ text: textsIn(block.content).join("\n"), failed: block.is_error === true }));
}

export const sessionIdOf = (body): string => JSON.parse(body.metadata.user_id).session_id;

/** A request with no tools, for the sake of the usage headers on its reply. */
export const isProbe = (body): boolean => !body.tools?.length && textsIn(body.system).includes("Reply ok");
