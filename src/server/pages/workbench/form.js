// The input as a form. It edits the draft's tree in place, and shows everything that the tree holds.

import { make, makeButton, prose } from '../common/dom.js';
import { makeChooser, makeControl, makeRemover, makeTextBox } from './controls.js';
import { itemsOf, membersOf } from './json.js';
import { firstValueOf, shelve, valueFor } from './retype.js';
import { ANY, choiceFor, choicesOf, descriptionOf, factsOf, itemSchemaOf } from './schema.js';
import { otherSchemaOf, propertiesOf, requiredOf } from './schema.js';

/**
 * @typedef {import('./json.js').Tree} Tree
 * @typedef {import('./json.js').Member} Member
 * @typedef {import('./schema.js').Schema} Schema
 * @typedef {object} Slot Where one value lives.
 * @property {string} path As a refusal names it.
 * @property {string} id
 * @property {number} depth
 * @property {import('./retype.js').Shelf} shelf By the ids of slots.
 * @property {() => Tree | undefined} get
 * @property {(tree: Tree | undefined) => void} set
 * @property {(...focusIds: string[]) => void} redraw For a change of shape. Typing a value never redraws.
 */

/** Below this, an object that is left out shows no fields. */
const DEEPEST_UNFOLDED = 3;

/**
 * @param {Slot} parent
 * @param {string} key
 * @param {string} id
 * @param {Member | undefined} member
 * @returns {Slot}
 */
function memberSlot(parent, key, id, member) {
  return {
    ...parent,
    path: parent.depth ? `${parent.path}.${key}` : key,
    id: `${parent.id}/${id}`,
    depth: parent.depth + 1,
    get: () => member?.value,
    set(value) {
      const object = parent.get() ?? { kind: 'object', members: [], isImplied: true };
      if (object.kind !== 'object') return;
      if (!value) {
        object.members = object.members.filter((other) => other !== member);
        member = undefined;
      } else if (member) member.value = value;
      else object.members.push((member = { key, value }));
      parent.set(object.isImplied && object.members.length === 0 ? undefined : object);
    },
  };
}

/**
 * @param {Schema} schema
 * @param {Slot} slot
 * @returns {HTMLElement[]}
 */
export function makeMembers(schema, slot) {
  const required = requiredOf(schema);
  const others = new Set(membersOf(slot.get()));
  const declared = [...propertiesOf(schema)].map(([key, inner]) => {
    const member = [...others].find((other) => other.key === key && !other.hasKeyBox);
    if (member) others.delete(member);
    const facts = [...factsOf(inner), required.includes(key) ? 'required' : ''];
    return makeField(inner, memberSlot(slot, key, encodeURIComponent(key), member), key, facts);
  });
  const rows = [...others].map((member, index) => makeKeyedRow(schema, slot, member, index));
  const add = () => {
    const added = memberSlot(slot, '', `#${others.size}`, undefined);
    added.set(firstValueOf(choicesOf(otherSchemaOf(schema, '') ?? ANY)[0]));
    slot.redraw(`${added.id}:field`);
  };
  return [...declared, ...rows, makeButton('Add a key', add, { class: 'add', id: `${slot.id}:add` })];
}

/**
 * A member whose key the user names: one of a map, or one that the schema does not have.
 * @type {(schema: Schema, parent: Slot, member: Member, index: number) => HTMLElement}
 */
function makeKeyedRow(schema, parent, member, index) {
  const slot = memberSlot(parent, member.key, `#${index}`, member);
  const own = propertiesOf(schema).get(member.key) ?? otherSchemaOf(schema, member.key);
  const isRepeated = membersOf(parent.get()).some((other) => other !== member && other.key === member.key);
  const facts = isRepeated ? ['repeated key'] : own ? factsOf(own) : ['not in the schema'];
  const row = makeField(own ?? ANY, slot, 'value', facts, parent);
  const rename = (/** @type {string} */ key) => {
    Object.assign(member, { key, hasKeyBox: true });
    slot.set(member.value);
  };
  const keyBox = makeTextBox(member.key, rename, { isOneLine: true });
  Object.assign(keyBox, { id: `${slot.id}:key`, className: 'key', ariaLabel: 'Key', placeholder: 'key' });
  // The key is in the path of every field below it. A redraw would cut short an accent that is being typed.
  keyBox.addEventListener('input', (event) => /** @type {InputEvent} */ (event).isComposing || slot.redraw());
  keyBox.addEventListener('compositionend', () => slot.redraw());
  row.prepend(keyBox);
  return row;
}

/**
 * @param {Schema} schema Of each item.
 * @param {Slot} slot
 * @returns {HTMLElement[]}
 */
function makeItems(schema, slot) {
  const items = itemsOf(slot.get());
  const rows = items.map((_, index) => {
    /** @type {Slot} */
    const own = {
      ...slot,
      path: `${slot.path}[${index}]`,
      id: `${slot.id}/#${index}`,
      depth: slot.depth + 1,
      get: () => items[index],
      set(tree) {
        items.splice(index, 1, ...(tree ? [tree] : []));
        slot.set({ kind: 'list', items });
      },
    };
    return makeField(schema, own, `[${index}]`, [], slot);
  });
  const add = () => {
    slot.set({ kind: 'list', items: [...items, firstValueOf(choicesOf(schema)[0])] });
    slot.redraw(`${slot.id}/#${items.length}:field`);
  };
  return [...rows, makeButton('Add a row', add, { class: 'add', id: `${slot.id}:add` })];
}

/**
 * The rows below move up and take over the ids, so none may keep what another has shelved.
 * @param {Slot} slot
 * @param {Slot} parent
 */
function removeRow(slot, parent) {
  for (const id of Object.keys(slot.shelf)) if (id.startsWith(`${parent.id}/#`)) delete slot.shelf[id];
  slot.set(undefined);
  slot.redraw(`${slot.id}:field`, `${parent.id}:add`, `${parent.id}:field`);
}

/**
 * With `rowOf`, it is a row of that list or object: it stays when it is emptied, and goes by its own button.
 * @type {(schema: Schema, slot: Slot, name: string, facts: string[], rowOf?: Slot) => HTMLElement}
 */
function makeField(schema, slot, name, facts, rowOf) {
  const choices = choicesOf(schema);
  const choice = choiceFor(choices, slot.get());
  const chooser = makeChooser(choices, !rowOf);
  Object.assign(chooser, { id: `${slot.id}:type`, ariaLabel: `Type of ${slot.path}` });
  chooser.value = slot.get() ? choice.label : '';
  chooser.addEventListener('change', () => {
    const chosen = choices.find(({ label }) => label === chooser.value);
    slot.shelf[slot.id] = shelve(slot.shelf[slot.id] ?? [], slot.get(), choice);
    slot.set(chosen && valueFor(chosen, slot.shelf[slot.id]));
    slot.redraw(chooser.id);
  });
  /** @param {Tree | undefined} tree */
  const set = (tree) => {
    const value = tree ?? (rowOf && firstValueOf(choice));
    if (!tree) delete slot.shelf[slot.id];
    chooser.value = value ? choice.label : '';
    slot.set(value && Object.assign(value, { choice: choice.label, isFromMenu: false }));
    if (!tree && rowOf && choice.kind === 'listed') slot.redraw(slot.id);
  };
  const label = make('label', { for: slot.id }, name, make('small', {}, facts.filter(Boolean).join(' · ')));
  const remover = rowOf ? makeRemover(slot.path, chooser, () => removeRow(slot, rowOf)) : '';
  const description = descriptionOf(schema);
  return make(
    'div',
    { class: 'field', id: `${slot.id}:field`, 'data-input': slot.path },
    make('div', { class: 'head' }, label, chooser, remover),
    ...makeValue(choice, { ...slot, set }),
    make('p', { class: 'problem', id: `${slot.id}:problem` }),
    description && make('small', { id: `${slot.id}:help` }, ...prose(description)),
  );
}

/**
 * @param {import('./schema.js').Choice} choice
 * @param {Slot} slot
 * @returns {HTMLElement[]}
 */
function makeValue(choice, slot) {
  const group = (/** @type {HTMLElement[]} */ fields) => [
    make('div', { class: 'group', role: 'group', 'aria-label': slot.path }, ...fields),
  ];
  if (choice.kind === 'list') return group(makeItems(itemSchemaOf(choice.schema), slot));
  if (choice.kind === 'object') {
    if (slot.get() || slot.depth < DEEPEST_UNFOLDED) return group(makeMembers(choice.schema, slot));
    const unfold = () => {
      slot.set(firstValueOf(choice));
      slot.redraw(`${slot.id}:field`);
    };
    return [makeButton('Add it', unfold, { class: 'add' })];
  }
  const control = makeControl(choice, slot.get(), slot.set);
  Object.assign(control, { id: slot.id, name: slot.path });
  control.setAttribute('aria-describedby', `${slot.id}:problem ${slot.id}:help`);
  const isLocked = control instanceof HTMLTextAreaElement && control.readOnly;
  if (isLocked) return [control, make('small', {}, 'This has carriage returns. Edit it as JSON.')];
  const ifNoNumber = make('small', { class: 'as-text' }, 'This is no number, so it goes as text.');
  return choice.kind === 'number' ? [control, ifNoNumber] : [control];
}
