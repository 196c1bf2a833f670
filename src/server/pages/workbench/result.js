// Draws what the server answered to a call.

import { make } from '../common/dom.js';

/**
 * @typedef {import('./send.js').Answer} Answer
 * @typedef {import('./send.js').Block} Block
 */

// A result says these in words alone, since its reader is a model.
const UNKNOWN = /so its outcome is unknown\./;
const PENDING = /^It is waiting for approval, with the id (\w+)\./m;
const DENIED = /^A person has denied this call\./;
const NOT_SENT = /^.* Nothing was sent( but its look-ups)?\.(\n|$)/;

/**
 * @param {Answer} answer
 * @returns {['good' | 'bad' | 'open', string]}
 */
export function verdictOf({ result }) {
  if (!result.isError) return ['good', 'Success'];
  const texts = result.content.map(({ text }) => text ?? '');
  const [, id] = PENDING.exec(texts[0]) ?? [];
  if (id) return ['open', `Waits for approval ${id}`];
  if (DENIED.test(texts[0])) return ['bad', 'Denied'];
  if (texts.some((text) => UNKNOWN.test(text))) return ['open', 'Outcome unknown'];
  // An upstream's words come in a block of their own, after tenon's.
  return ['bad', texts.length === 1 && NOT_SENT.test(texts[0]) ? 'Not sent' : 'Error'];
}

/** @param {Answer} answer */
export function sizeOf({ result, structured }) {
  const payloads = result.content.map(
    (block) => block.text ?? block.data ?? block.resource?.text ?? block.resource?.blob ?? JSON.stringify(block),
  );
  if (structured) payloads.push(structured.replace(/\n */g, ''));
  const bytes = new TextEncoder().encode(payloads.join('')).length;
  return bytes < 1024 ? `${bytes} bytes` : `${(bytes / 1024).toFixed(1)} KiB`;
}

/**
 * @param {(string | undefined)[]} facts
 * @param {string | undefined} text
 */
function makeCaptioned(facts, text) {
  const caption = make('h4', {}, facts.filter(Boolean).join(' · '));
  return make('div', {}, caption, text ? make('pre', {}, text) : '');
}

/**
 * A link is shown as text, since its address is the upstream's to choose.
 * @param {Block} block
 * @param {boolean} isNotice
 */
function drawBlock({ type, text, data, mimeType, uri, name, title, description, resource }, isNotice) {
  const source = `data:${mimeType};base64,${data}`;
  if (type === 'image') return make('img', { src: source, alt: `An image of the type ${mimeType}` });
  if (type === 'audio') return make('audio', { src: source, controls: '' });
  if (type === 'resource_link') return makeCaptioned(['Link', name, title, description, mimeType], uri);
  if (resource) return makeCaptioned(['Embedded resource', resource.uri, resource.mimeType], resource.text);
  return make('pre', isNotice ? { class: 'notice' } : {}, text ?? '');
}

/** @param {Answer} answer */
export function drawAnswer({ result: { content }, structured }) {
  const isPlain = content.every(({ type }) => type === 'text');
  const drawn = content.map((block, index) => drawBlock(block, isPlain && index < content.length - 1));
  if (structured) drawn.push(makeCaptioned(['Structured content'], structured));
  return drawn.some((block) => !block.matches('pre:empty')) ? drawn : [make('p', { class: 'hint' }, 'It is empty.')];
}
