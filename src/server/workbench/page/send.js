// Calls a tool over MCP, as a model's client would, so every check and the audit log apply.

/** @typedef {{ type: string, text?: string, data?: string, mimeType?: string, resource?: { mimeType?: string, blob?: string } }} Block */

const REVISION = '2026-07-28';

/**
 * @param {string} tool
 * @param {string} input Goes in as it was typed, so that the server reads the same text as for the preview.
 * @param {object} answers
 */
async function callTool(tool, input, answers = {}) {
  const meta = {
    'io.modelcontextprotocol/protocolVersion': REVISION,
    'io.modelcontextprotocol/clientInfo': { name: 'tenon-workbench', version: '1' },
    'io.modelcontextprotocol/clientCapabilities': { elicitation: { form: {} } },
  };
  const params = `${JSON.stringify({ name: tool, _meta: meta, ...answers }).slice(0, -1)},"arguments":${input}}`;
  const started = performance.now();
  const response = await request('mcp', `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":${params}}`, {
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    'mcp-protocol-version': REVISION,
    'mcp-method': 'tools/call',
    'mcp-name': tool,
  });
  const { result } = await response
    .clone()
    .json()
    .catch(() => ({}));
  if (!result) throw new Error(await reasonOf(response));
  return { result, milliseconds: performance.now() - started };
}

/**
 * @param {string} tool
 * @param {string} input
 */
async function send(tool, input) {
  JSON.parse(input);
  const first = await callTool(tool, input);
  if (!first.result.inputRequests) return first;
  const [[key, question]] = Object.entries(first.result.inputRequests);
  byId('confirm-text').textContent = question.params.message;
  const answer = (await ask('confirm')) === 'accept' ? { action: 'accept', content: {} } : { action: 'decline' };
  return callTool(tool, input, { inputResponses: { [key]: answer }, requestState: first.result.requestState });
}

/**
 * @param {Block} block
 * @param {boolean} isLast
 */
function drawBlock(block, isLast) {
  const source = `data:${block.mimeType};base64,${block.data}`;
  if (block.type === 'image') return make('img', { src: source, alt: 'The image that the upstream sent' });
  if (block.type === 'audio') return make('audio', { src: source, controls: '' });
  if (block.type === 'resource')
    return make('p', { class: 'hint' }, `An embedded resource of the type ${block.resource?.mimeType}.`);
  return make('pre', isLast ? {} : { class: 'notice' }, block.text ?? '');
}

/** @param {{ result: { content: Block[], isError?: boolean }, milliseconds: number }} outcome */
function drawResult({ result, milliseconds }) {
  const text = result.content.map((block) => block.text ?? block.data ?? block.resource?.blob ?? '').join('');
  const bytes = new TextEncoder().encode(text).length;
  const size = bytes < 1024 ? `${bytes} bytes` : `${(bytes / 1024).toFixed(1)} KiB`;
  const badge = make(
    'span',
    { class: `badge ${result.isError ? 'bad' : 'good'}` },
    result.isError ? 'Error' : 'Success',
  );
  byId('result-facts').replaceChildren(badge, `${size} · ${Math.round(milliseconds)} ms`);
  byId('result').replaceChildren(
    ...result.content.map((block, index) => drawBlock(block, index === result.content.length - 1)),
  );
}

/** @param {string} text */
function clearResult(text) {
  byId('result-facts').replaceChildren();
  byId('result').replaceChildren(make('p', { class: 'hint' }, text));
}
