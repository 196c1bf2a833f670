// A change of a field's type. The value is carried over where it can be, and comes back with its type.

import { isNumber, textOf, write } from './json.js';
import { propertiesOf } from './schema.js';

/**
 * @typedef {import('./json.js').Tree} Tree
 * @typedef {import('./schema.js').Choice} Choice
 * @typedef {Record<string, Tree[]>} Shelf What the user gave each field before its type changed, the latest first.
 */

/**
 * What a field of this choice holds when nothing has been given.
 * @param {Choice} choice
 * @returns {Tree}
 */
export function firstValueOf({ kind, values }) {
  if (kind === 'listed') return structuredClone(values[0]);
  if (kind === 'null') return { kind: 'word', text: 'null' };
  if (kind === 'list') return { kind, items: [] };
  if (kind === 'object') return { kind, members: [] };
  return { kind, text: '' };
}

/**
 * The same value in another type, if it has one there.
 * @param {Tree} tree
 * @param {Choice} choice
 * @returns {Tree | undefined}
 */
function convert(tree, choice) {
  const { kind, values } = choice;
  const keys = propertiesOf(choice.schema);
  if (tree.kind === 'object' && kind === 'object' && keys.size && tree.choice !== choice.label) {
    // Another alternative's keys would make it that alternative again.
    return { kind, members: tree.members.filter(({ key }) => keys.has(key)) };
  }
  if (tree.kind === kind) return tree;
  if (tree.kind === 'list') return tree.items.length === 1 ? convert(tree.items[0], choice) : undefined;
  if (kind === 'listed') {
    const same = values.find((value) => write(value) === write(tree));
    return same ?? values.find((value) => textOf(value) && textOf(value) === textOf(tree));
  }
  if (write(tree) === 'null' || write(tree) === '""') return undefined;
  if (kind === 'list') return { kind, items: [tree] };
  if (tree.kind === 'object') return undefined;
  return kind === 'text' || (kind === 'number' && isNumber(tree.text)) ? { kind, text: tree.text } : undefined;
}

/**
 * @param {Tree[]} given
 * @param {Tree | undefined} tree
 * @param {Choice} choice The one that shows the tree now.
 */
export function shelve(given, tree, choice) {
  if (!tree || tree.isFromMenu || choice.kind === 'null') return given;
  return [{ ...tree, choice: choice.label }, ...given.filter((other) => other.choice !== choice.label)];
}

/**
 * @param {Choice} choice
 * @param {Tree[]} given
 * @returns {Tree}
 */
export function valueFor(choice, given) {
  const [latest] = given;
  const carried = latest && convert(latest, choice);
  const former = given.find((tree) => tree.choice === choice.label);
  /** @type {Tree | undefined} */
  const toMend = choice.kind === 'number' && latest?.kind === 'text' ? { kind: 'number', text: latest.text } : undefined;
  // What is carried into a list or an object says less than the one that was there.
  const best = ['list', 'object'].includes(choice.kind) ? (former ?? carried) : (carried ?? former);
  return { ...structuredClone(best ?? toMend ?? firstValueOf(choice)), choice: choice.label, isFromMenu: true };
}
