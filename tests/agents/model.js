// A model that says what it is told to, in the streaming forms of three makers' APIs.

import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { URL } from "node:url";

/**
 * Serves `script` on loopback. Each move is `{say}` or `{tool, input}`, or a function that gives one.
 * With `tokens`, it claims that the request was so long.
 * `heard[n]` is the body of the request that move n answered.
 */
export async function serve(script) {
  const heard = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const path = new URL(request.url, "http://127.0.0.1").pathname;
    const speak = APIS.find(([ending]) => path.endsWith(ending))?.[1];
    if (path.endsWith(":generateContent")) {
      const aside = body.includes("complexity_score") ? ROUTE : SUMMARY;
      return response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(google(aside)[0]));
    }
    if (!speak) return response.writeHead(404).end("{}");
    // Agents also ask for titles and summaries, and offer no tools then.
    let move = { say: "Fine." };
    const { tools, input } = JSON.parse(body);
    if (tools?.length || input?.some(({ type }) => type === "additional_tools")) move = script[heard.push(body) - 1] ?? move;
    if (typeof move === "function") move = move();
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of speak(move, `move_${heard.length}`)) {
      response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, heard, close };
}

/** Gemini CLI asks without streaming how hard a prompt is, and for the summary of a compaction. */
const ROUTE = { say: JSON.stringify({ complexity_reasoning: "It is hard.", complexity_score: 90 }) };
const SUMMARY = { say: "<state_snapshot>Some work was done.</state_snapshot>" };

const APIS = [
  ["/v1/messages", anthropic],
  ["/v1/responses", openai],
  [":streamGenerateContent", google],
];

function anthropic({ say, tool, input, tokens = 1 }, id) {
  const usage = { input_tokens: tokens, output_tokens: 1 };
  const [block, delta] = tool
    ? [
        { type: "tool_use", id: `toolu_${id}`, name: tool, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(input) },
      ]
    : [
        { type: "text", text: "" },
        { type: "text_delta", text: say },
      ];
  const message = { id, type: "message", role: "assistant", model: "mock", content: [], usage };
  return [
    { type: "message_start", message },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: tool ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ];
}

function openai({ say, tool, namespace, input }, id) {
  let item = { type: "message", role: "assistant", content: [{ type: "output_text", text: say }] };
  if (typeof input === "string") {
    item = { type: "custom_tool_call", call_id: id, name: tool, input };
  } else if (tool) {
    item = { type: "function_call", call_id: id, name: tool, namespace, arguments: JSON.stringify(input) };
  }
  const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };
  return [
    { type: "response.created", response: { id } },
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id, usage } },
  ];
}

function google({ say, tool, input }) {
  const parts = [tool ? { functionCall: { name: tool, args: input } } : { text: say }];
  return [{ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }] }];
}
