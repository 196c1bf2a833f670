// Calls a tool over MCP, as a model's client would, so every check and the audit log apply.

import { request } from './api.js';
import { parse, valueAt, write } from './json.js';

/**
 * @typedef {{ type: string, text?: string, data?: string, mimeType?: string, uri?: string, name?: string,
 *   title?: string, description?: string,
 *   resource?: { uri?: string, mimeType?: string, blob?: string, text?: string } }} Block
 * @typedef {{ content: Block[], isError?: boolean, requestState?: string,
 *   inputRequests?: Record<string, { params: { message: string } }> }} Result
 * @typedef {{ result: Result, structured?: string, milliseconds: number }} Answer
 * @typedef {object} Sending
 * @property {string} tool
 * @property {string} input Goes in as it was typed, so that the server reads the same text as for the preview.
 * @property {Headers} access Whose call it is, from its start to its end.
 * @property {AbortSignal} signal
 */

const REVISION = '2026-07-28';

/** Unlike `randomUUID`, this works on plain HTTP. */
function newId() {
  return crypto.getRandomValues(new Uint32Array(4)).join('-');
}

/**
 * @param {Sending} sending
 * @param {object} answers
 * @returns {Promise<Answer>}
 */
export async function callTool({ tool, input, access, signal }, answers = {}) {
  const meta = {
    'io.modelcontextprotocol/protocolVersion': REVISION,
    'io.modelcontextprotocol/clientInfo': { name: 'tenon-workbench', version: '1' },
    'io.modelcontextprotocol/clientCapabilities': { elicitation: { form: {} } },
  };
  const params = `${JSON.stringify({ name: tool, _meta: meta, ...answers }).slice(0, -1)},"arguments":${input}}`;
  const started = performance.now();
  const response = await request('mcp', {
    body: `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":${params}}`,
    access,
    signal,
    headers: {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      'mcp-protocol-version': REVISION,
      'mcp-method': 'tools/call',
      'mcp-name': tool,
      // The browser may send this request twice, and the server runs an id once.
      'tenon-send-id': newId(),
    },
  });
  const text = await response.text();
  const { result, error } = JSON.parse(text);
  // Read again, so that its numbers keep their digits.
  const structured = result?.structuredContent !== undefined && valueAt(valueAt(parse(text), 'result'), 'structuredContent');
  return {
    result: result ?? { isError: true, content: [{ type: 'text', text: error.message }] },
    structured: structured ? write(structured) : undefined,
    milliseconds: performance.now() - started,
  };
}

/**
 * Nothing, unless the server asks for a confirmation.
 * @param {Answer} answer
 */
export function questionOf({ result }) {
  return Object.values(result.inputRequests ?? {})[0]?.params.message;
}

/**
 * @param {Sending} sending
 * @param {Answer} asked
 * @param {boolean} isAccepted
 */
export function answerQuestion(sending, { result }, isAccepted) {
  const [key] = Object.keys(result.inputRequests ?? {});
  const answer = isAccepted ? { action: 'accept', content: {} } : { action: 'decline' };
  return callTool(sending, { inputResponses: { [key]: answer }, requestState: result.requestState });
}
