// Draws a request, each part marked with where it comes from.

import { make } from '../common/dom.js';

/**
 * @typedef {{ text: string, source: 'fixed' | keyof typeof MEANINGS }} Stretch
 * @typedef {{ method: string, url: Stretch[], headers: { name: string, value: Stretch[] }[], body: Stretch[] | null,
 *   mcpTool: string | null, unfilled: string[] }} MarkedRequest
 */

const MEANINGS = {
  caller: 'the model chooses it',
  pinned: 'the definition sets it',
  mixed: "the definition sets it, with the model's values inside",
  credential: 'added out of sight',
};

/** @param {Stretch[]} stretches */
function marks(stretches) {
  return stretches.map(({ text, source }) =>
    source === 'fixed'
      ? make('span', { class: source }, text)
      : make('mark', { class: source, 'data-label': source }, text),
  );
}

/** @param {MarkedRequest} request */
export function drawRequest({ method, url, headers, body, mcpTool, unfilled }) {
  const isChild = url[0]?.text.startsWith('mcp:');
  const server = isChild ? ['a child process'] : marks(url);
  const target = mcpTool
    ? [make('b', {}, 'tools/call'), ` ${mcpTool} `, make('span', { class: 'hint' }, 'on '), ...server]
    : [make('b', {}, method), ' ', ...marks(url)];
  // The MCP client sets the other headers itself.
  const shown = mcpTool ? headers.filter(({ value }) => value.some(({ source }) => source !== 'fixed')) : headers;
  const lines = shown.flatMap(({ name, value }) => [make('span', { class: 'fixed' }, `${name}: `), ...marks(value), '\n']);
  return [
    make('pre', { class: 'target' }, ...target),
    ...(lines.length ? [make('pre', { class: 'headers' }, ...lines)] : []),
    ...(body ? [make('pre', { class: body[0]?.text === '{' ? 'body members' : 'body' }, ...marks(body))] : []),
    ...(unfilled.length ? [make('p', { class: 'hint' }, `Filled only in a real call: ${unfilled.join(', ')}.`)] : []),
  ];
}

/**
 * Explains the marks that the request has.
 * @param {MarkedRequest} request
 */
export function drawLegend({ url, headers, body }) {
  const used = new Set([url, body ?? [], ...headers.map(({ value }) => value)].flat().map(({ source }) => String(source)));
  return Object.entries(MEANINGS)
    .filter(([source]) => used.has(source))
    .map(([source, meaning]) => make('li', {}, make('b', { class: source }, source), `: ${meaning}`));
}
