// Refusals: each at its field, and all of them beside the Send button, which is always in view.

import { byId, make, makeButton, prose } from '../common/dom.js';

/** @typedef {{ input: string, rule: string, message: string }} Problem */

/** The page's own rule, for a key that is given twice. */
export const REPEATED = 'repeated';

/**
 * What has not been typed yet is no mistake.
 * @param {Problem} problem
 */
export function isMissing({ rule }) {
  return rule === 'required';
}

/**
 * The innermost field that holds the input. Of two with one key, the first has the value and the last repeats it.
 * @param {Problem} problem
 * @param {Map<string, HTMLElement[]>} fields By their paths.
 */
function fieldOf({ input, rule }, fields) {
  const ends = [...input.matchAll(/(?<=.)(?:[.[]|$)/gs)].map(({ index }) => index);
  const end = ends.findLast((index) => fields.has(input.slice(0, index)));
  return end === undefined ? undefined : fields.get(input.slice(0, end))?.at(rule === REPEATED ? -1 : 0);
}

/**
 * @param {Problem} problem
 * @param {HTMLElement | undefined} field
 */
function makeItem(problem, field) {
  const goThere = () => {
    field?.scrollIntoView({ block: 'center' });
    /** @type {HTMLElement} */ (field?.querySelector('[name], .add') ?? byId('raw')).focus();
  };
  const place = problem.input ? [makeButton(problem.input, goThere, { class: 'link' }), ': '] : [];
  return make('li', isMissing(problem) ? { class: 'missing' } : {}, ...place, ...prose(problem.message));
}

/** @param {Problem[]} problems */
export function showProblems(problems) {
  const fields = /** @type {HTMLElement[]} */ ([...byId('fields').querySelectorAll('.field')]);
  const byPath = Map.groupBy(fields, (field) => field.dataset.input ?? '');
  const mistakes = Map.groupBy(
    problems.filter((problem) => !isMissing(problem)),
    (problem) => fieldOf(problem, byPath),
  );
  for (const field of fields) {
    const own = mistakes.get(field) ?? [];
    const texts = own.map(({ input, message }) => (input === field.dataset.input ? message : `${input}: ${message}`));
    field.querySelector(':scope > .problem')?.replaceChildren(...prose(texts.join(' · ')));
    field.querySelector(':scope > [name]')?.setAttribute('aria-invalid', String(own.length > 0));
  }
  byId('problems').replaceChildren(...problems.map((problem) => makeItem(problem, fieldOf(problem, byPath))));
}
