// The open tool's draft in two views. Switching between them changes nothing in it.

import { byId, messageOf } from '../common/dom.js';
import { draftOf, saveDraft } from './drafts.js';
import { makeMembers } from './form.js';
import { parse, withKnown, write } from './json.js';
import { focusFirst } from './keyboard.js';

const raw = /** @type {HTMLTextAreaElement} */ (byId('raw'));

/** @type {{ name: string, schema: import('./json.js').Tree | undefined, onChange: () => void } | undefined} */
let edited;
let wantsForm = true;

/** @param {string} tool */
export function inputOf(tool) {
  return draftOf(tool).text.trim() || '{}';
}

/** @param {typeof edited} tool */
export function edit(tool) {
  edited = tool;
  draw();
}

/**
 * Input that is no JSON object stays in the JSON view, so it is not lost. A string says what is wrong with it.
 * @param {string} tool
 */
function treeOf(tool) {
  try {
    const tree = withKnown(parse(inputOf(tool)), draftOf(tool).tree);
    return tree.kind === 'object' ? tree : 'The form needs a JSON object.';
  } catch (error) {
    return `The form needs a JSON object. ${messageOf(error)}`;
  }
}

/**
 * Unless another is named, the field that is being typed in keeps its focus and its caret.
 * @param {string[]} focusIds
 */
function draw(...focusIds) {
  const before = document.activeElement;
  const tool = edited;
  const read = tool && wantsForm ? treeOf(tool.name) : '';
  const tree = typeof read === 'string' ? undefined : read;
  byId('no-form').textContent = typeof read === 'string' ? read : '';
  const text = tool ? draftOf(tool.name).text : '';
  if (raw.value !== text) raw.value = text;
  raw.hidden = Boolean(tree);
  byId('menu-key').hidden = !tree;
  byId('show-form').ariaPressed = String(Boolean(tree));
  byId('show-json').ariaPressed = String(!tree);
  const caret = before instanceof HTMLTextAreaElement && [before.selectionStart, before.selectionEnd];
  byId('fields').replaceChildren(...(tool && tree ? makeForm(tool, tree) : []));
  focusFirst(focusIds.length ? focusIds : before?.isConnected ? [] : [before?.id ?? '']);
  const after = document.activeElement;
  if (caret && focusIds.length === 0 && after instanceof HTMLTextAreaElement) after.setSelectionRange(caret[0], caret[1]);
  tool?.onChange();
}

/**
 * @param {NonNullable<typeof edited>} tool
 * @param {import('./json.js').Tree} tree
 */
function makeForm({ name, schema, onChange }, tree) {
  const { shelf = {} } = draftOf(name);
  const set = () => {
    raw.value = write(tree);
    saveDraft(name, { text: raw.value, tree, shelf });
    onChange();
  };
  const slot = { path: '', id: 'field', depth: 0, shelf, get: () => tree, set, redraw: draw };
  return makeMembers({ own: schema, root: schema }, slot);
}

raw.addEventListener('input', () => {
  if (!edited) return;
  wantsForm = false;
  saveDraft(edited.name, { ...draftOf(edited.name), text: raw.value });
  byId('no-form').replaceChildren();
  edited.onChange();
});
for (const id of ['show-form', 'show-json']) {
  byId(id).addEventListener('click', () => {
    wantsForm = id === 'show-form';
    draw();
  });
}
