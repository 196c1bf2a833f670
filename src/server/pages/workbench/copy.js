// Copies the call in another form, with what its user must know, or says why it cannot.

import { byId, make, messageOf, prose } from '../common/dom.js';
import { fetchPreview } from './preview.js';

/** @typedef {'curl' | 'command' | 'test'} Form */

let copiesAsked = 0;

/** What was said of a copy holds only for the input that it was made from. */
export function clearCopy() {
  copiesAsked++;
  byId('copied').replaceChildren();
}

/**
 * It asks the server anew, since the preview on the page may lag behind the input.
 * @param {Form} form
 * @param {string} tool
 * @param {string} input
 */
export async function copy(form, tool, input) {
  clearCopy();
  const turn = copiesAsked;
  const preview = await fetchPreview(tool, input).catch(messageOf);
  const [text, notes] = typeof preview === 'string' ? [null, [preview]] : [preview[form], preview.notes[form]];
  /** @type {(verdict: string, ...more: Node[]) => void} */
  const say = (verdict, ...more) =>
    byId('copied').replaceChildren(make('p', {}, make('b', {}, verdict), ' ', ...prose(notes.join(' '))), ...more);
  if (turn !== copiesAsked) return byId('copied').replaceChildren('Not copied, because the input changed meanwhile.');
  if (text === null) return say('Not copied.');
  try {
    await navigator.clipboard.writeText(text);
    say('Copied.');
  } catch {
    // Browsers keep the clipboard from a page on plain HTTP, unless it is on loopback.
    say('The clipboard is not available, so copy it from here.', make('pre', {}, text));
  }
}
