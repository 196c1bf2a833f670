// The controls for one value. Each holds the text that was typed, and hands it on unchanged.

import { make, makeButton } from '../common/dom.js';
import { isNumber, textOf, write } from './json.js';

/**
 * @typedef {import('./json.js').Tree} Tree
 * @typedef {import('./schema.js').Choice} Choice
 */

const MOST_ROWS = 12;

/**
 * Always a text area, since a one-line field turns pasted line breaks into spaces.
 * @param {string} text
 * @param {(text: string) => void} onEdit
 */
export function makeTextBox(text, onEdit, { isOneLine = false } = {}) {
  const box = make('textarea', { spellcheck: 'false', autocomplete: 'off' });
  const fit = () => (box.rows = Math.min(box.value.split('\n').length, MOST_ROWS));
  box.value = text;
  // A text area drops carriage returns, so an edit here would change more than was typed.
  box.readOnly = box.value !== text;
  fit();
  box.addEventListener('input', () => {
    fit();
    onEdit(box.value);
  });
  box.addEventListener('beforeinput', (event) => {
    if (isOneLine && event.inputType === 'insertLineBreak') event.preventDefault();
  });
  return box;
}

/**
 * @param {Choice} choice
 * @param {Tree | undefined} tree
 * @param {(tree: Tree | undefined) => void} onEdit Gets nothing when the control is emptied.
 */
export function makeControl({ kind, values }, tree, onEdit) {
  if (kind === 'null') return make('input', { readonly: '', value: textOf(tree), class: 'null' });
  if (kind === 'text' || kind === 'number') {
    const onType = (/** @type {string} */ text) => onEdit(text ? { kind, text } : undefined);
    const box = makeTextBox(textOf(tree), onType, { isOneLine: kind === 'number' });
    const noteIfText = () => box.classList.toggle('no-number', kind === 'number' && !isNumber(box.value || '0'));
    box.addEventListener('input', noteIfText);
    noteIfText();
    return box;
  }
  const isPlain = values.every((value) => value.kind === 'text' && value.text);
  const options = values.map((value) => new Option(isPlain ? textOf(value) : write(value), write(value)));
  const select = make('select', {}, new Option('', ''), ...options);
  select.value = tree ? write(tree) : '';
  select.addEventListener('change', () => onEdit(structuredClone(values[select.selectedIndex - 1])));
  return select;
}

/**
 * No stop for Tab, since text that was meant for a box would pick types here.
 * @param {Choice[]} choices
 * @param {boolean} canBeLeftOut
 */
export function makeChooser(choices, canBeLeftOut) {
  const options = (/** @type {boolean} */ isDeclared) =>
    choices.filter((choice) => choice.isDeclared === isDeclared).map(({ label }) => new Option(label, label));
  const others = options(false);
  return make(
    'select',
    { class: 'chooser', tabindex: '-1' },
    ...(canBeLeftOut ? [new Option('left out', '')] : []),
    ...options(true),
    ...(others.length ? [make('optgroup', { label: 'Not in the schema' }, ...others)] : []),
  );
}

/**
 * Tab stops here only on its way from the row's menu.
 * @param {string} path
 * @param {HTMLElement} chooser
 * @param {() => void} remove
 */
export function makeRemover(path, chooser, remove) {
  const button = makeButton('×', remove, { 'aria-label': `Remove ${path}`, tabindex: '-1' });
  chooser.addEventListener('focus', () => (button.tabIndex = 0));
  chooser.addEventListener('blur', () => (button.tabIndex = -1));
  return button;
}
