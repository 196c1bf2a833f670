// Requests to tenon, with whatever the user gave to get in.

/**
 * @typedef {{ name: string, method: string, path: string, summary: string }} Row
 * @typedef {{ type?: string | string[], description?: string, enum?: unknown[], required?: string[],
 *   properties?: Record<string, Schema>, items?: Schema, minimum?: number, maximum?: number }} Schema
 * @typedef {{ name: string, description: string, inputSchema: Schema }} Tool
 * @typedef {{ count: number, diagnostic: string | null }} Reloads
 */

/** @returns {Headers} */
function accessHeaders() {
  const headers = new Headers();
  for (const line of /** @type {HTMLTextAreaElement} */ (byId('headers')).value.split('\n')) {
    const colon = line.indexOf(':');
    if (colon > 0) headers.set(line.slice(0, colon).trim(), line.slice(colon + 1).trim());
  }
  const token = /** @type {HTMLInputElement} */ (byId('token')).value.trim();
  if (token) headers.set('authorization', `Bearer ${token}`);
  return headers;
}

/**
 * A POST if there is a body. Without a valid token, it asks for one and tries again.
 * @param {string} path
 * @param {string} [body]
 * @param {Record<string, string>} [more]
 * @returns {Promise<Response>}
 */
async function request(path, body, more = {}) {
  for (;;) {
    const headers = accessHeaders();
    for (const [name, value] of Object.entries(more)) headers.set(name, value);
    const response = await fetch(path, {
      method: body === undefined ? 'GET' : 'POST',
      headers,
      body,
      cache: 'no-store',
    });
    if (response.status !== 401) return response;
    byId('access-reason').textContent = headers.has('authorization')
      ? await reasonOf(response)
      : 'This server needs a token.';
    await ask('access');
  }
}

/** @param {Response} response */
async function reasonOf(response) {
  const answer = await response.json().catch(() => ({}));
  return String(answer.content?.[0]?.text ?? answer.error?.message ?? `The server answered ${response.status}.`);
}

/**
 * @template T
 * @param {string} path
 * @param {string} [body]
 * @returns {Promise<T>}
 */
async function requestJson(path, body) {
  const response = await request(path, body);
  if (!response.ok) throw new Error(await reasonOf(response));
  return response.json();
}

/**
 * Calls `onReloads` with each message, until the stream ends. EventSource could not send a token.
 * @param {(reloads: Reloads) => void} onReloads
 */
async function followReloads(onReloads) {
  const response = await request('ui/events');
  if (!response.ok || !response.body) throw new Error(await reasonOf(response));
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split('\n');
    rest = lines.pop() ?? '';
    for (const line of lines) if (line.startsWith('data: ')) onReloads(JSON.parse(line.slice('data: '.length)));
  }
}
