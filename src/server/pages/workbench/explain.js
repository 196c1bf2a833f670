// What `tenon explain` says of the open tool.

import { byId, make, makeTable, prose } from '../common/dom.js';

/**
 * @typedef {{ name: string, detail: string }} Detail
 * @typedef {Detail & { location: string, source: string, keys?: unknown[] }} Place
 * @typedef {{ method: string, url: string, effect: string, places: Place[], inputs: Detail[], restrictions?: Detail[],
 *   lookups: Detail[], conditions: { expression: string, message: string }[], controls: Record<string, string>,
 *   flags: { message: string }[] }} Explanation
 */

/** @type {Record<string, string>} */
const HUES = { pin: 'pinned', template: 'mixed', lookup: 'mixed' };

/** @param {Place} place */
function placeRow({ location, name, source, detail }) {
  const mark = make('mark', { class: HUES[source] ?? source }, source);
  return [make('code', {}, `${location} ${name}`), mark, detail];
}

/** @param {Detail} row */
function detailRow({ name, detail }) {
  return [make('code', {}, name), detail];
}

/** @param {Explanation | undefined} explanation Nothing, for a tool that makes no request. */
export function drawExplanation(explanation) {
  const { places = [], flags = [] } = explanation ?? {};
  // The marks in the request go no deeper than a key of the body.
  const leaves = places.filter(({ keys, source }) => keys || source === 'template' || source === 'lookup');
  byId('leaves').replaceChildren(...makeTable('Leaves of templates', leaves.map(placeRow)));
  byId('explanation').hidden = !explanation;
  byId('flag-count').textContent = flags.length ? `${flags.length} ${flags.length === 1 ? 'flag' : 'flags'}` : '';
  if (!explanation) return byId('explain').replaceChildren();
  const { method, url, effect, inputs, restrictions = [], lookups, conditions, controls } = explanation;
  const conditionRows = conditions.map(({ expression, message }) => [make('code', {}, expression), message]);
  byId('explain').replaceChildren(
    make('pre', {}, `${method} ${url} (${effect})`),
    ...flags.map(({ message }) => make('p', { class: 'flag' }, ...prose(message))),
    ...makeTable('Places', places.map(placeRow)),
    ...makeTable('Inputs', inputs.map(detailRow)),
    ...makeTable('Restrictions', restrictions.map(detailRow)),
    ...makeTable('Look-ups', lookups.map(detailRow)),
    ...makeTable('Conditions', conditionRows),
    ...makeTable('Controls', Object.entries(controls)),
  );
}
