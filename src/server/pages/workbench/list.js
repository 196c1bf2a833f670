// The list of tools. Only so many are drawn, which keeps typing quick with thousands.

import { byId, make } from '../common/dom.js';

/** @typedef {{ name: string, method: string, path: string, summary: string }} Row */

const MOST_ROWS = 150;

/** @type {(Row & { words: string })[]} */
let rows = [];

/** @param {Row[]} tools */
export function setRows(tools) {
  rows = tools.map((row) => ({ ...row, words: `${row.name} ${row.method} ${row.path} ${row.summary}`.toLowerCase() }));
  drawList();
}

export function toolNames() {
  return rows.map((row) => row.name);
}

/** The address alone says which tool is open, so that no change of the list can open another. */
export function chosenName() {
  return location.hash.slice(1);
}

/**
 * Names have no slash and no dot, so `issues/create` is to find `issues_create`.
 * @param {string} text
 */
function wordsOf(text) {
  return text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

function drawList() {
  const wanted = wordsOf(/** @type {HTMLInputElement} */ (byId('search')).value);
  const hasAll = (/** @type {string} */ text) => wanted.every((word) => text.includes(word));
  const found = rows.filter((row) => hasAll(row.words));
  const rank = (/** @type {string} */ name) => Number(hasAll(name)) + Number(wordsOf(name).join() === wanted.join());
  found.sort((a, b) => rank(b.name.toLowerCase()) - rank(a.name.toLowerCase()));
  const link = (/** @type {Row} */ row) =>
    make(
      'a',
      { href: `#${row.name}`, title: row.name, tabindex: '-1' },
      make('b', {}, row.name),
      make('span', { class: 'method' }, row.method),
      make('small', {}, row.summary),
    );
  byId('tools').replaceChildren(...found.slice(0, MOST_ROWS).map((row) => make('li', {}, link(row))));
  const shown = found.length > MOST_ROWS ? `; the first ${MOST_ROWS} are shown` : '';
  const total = `${rows.length} ${rows.length === 1 ? 'tool' : 'tools'}`;
  byId('tool-count').textContent = (found.length < rows.length ? `${found.length} of ${total}` : total) + shown;
  markChosen();
}

/** The list is one stop for Tab, and the arrow keys move inside it. */
export function markChosen() {
  const links = [...byId('tools').querySelectorAll('a')];
  const hash = `#${chosenName()}`;
  const stop = links.find((link) => link.hash === hash) ?? links[0];
  for (const link of links) {
    link.ariaCurrent = link.hash === hash ? 'true' : null;
    link.tabIndex = link === stop ? 0 : -1;
  }
}

/** @param {KeyboardEvent} event */
function moveInList(event) {
  const stops = [byId('search'), ...byId('tools').querySelectorAll('a')];
  const at = stops.findIndex((stop) => stop === event.target);
  if (event.key === 'Enter' && at === 0 && !event.ctrlKey && !event.metaKey) stops[1]?.click();
  if (event.key !== 'ArrowDown' && event.key !== 'ArrowUp') return;
  event.preventDefault();
  stops[at + (event.key === 'ArrowDown' ? 1 : -1)]?.focus();
}

byId('search').addEventListener('input', drawList);
byId('search').parentElement?.addEventListener('keydown', moveInList);
