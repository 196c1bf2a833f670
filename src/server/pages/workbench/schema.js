// What a schema lets a field be, as choices. It checks nothing: that is the server's to do.

import { itemsOf, membersOf, textOf, valueAt, write } from './json.js';

/**
 * @typedef {import('./json.js').Tree} Tree
 * @typedef {{ own: Tree | undefined, root: Tree | undefined }} Schema References are looked up in `root`.
 * @typedef {{ label: string, kind: 'text' | 'number' | 'list' | 'object' | 'null' | 'listed', schema: Schema,
 *   values: Tree[], isDeclared: boolean }} Choice A listed one is among its `values`.
 */

/** @type {Schema} */
export const ANY = { own: undefined, root: undefined };
/** @type {Map<string, Choice['kind']>} */
const KINDS = new Map([
  ['string', 'text'],
  ['number', 'number'],
  ['integer', 'number'],
  ['boolean', 'listed'],
  ['array', 'list'],
  ['object', 'object'],
  ['null', 'null'],
]);
const ANY_TYPES = ['string', 'number', 'boolean', 'array', 'object', 'null'];
/** A schema may refer to itself. */
const MOST_STEPS = 4;

/**
 * The schema, and those that it takes in by `$ref` and `allOf`.
 * @param {Schema} schema
 * @returns {(Tree | undefined)[]}
 */
function partsOf({ own, root }, steps = MOST_STEPS) {
  const reference = textOf(valueAt(own, '$ref'));
  const keys = reference.split('/').map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
  const referred = reference ? [keys.slice(1).reduce(valueAt, root)] : [];
  const others = steps ? [...referred, ...itemsOf(valueAt(own, 'allOf'))] : [];
  return [own, ...others.flatMap((other) => partsOf({ own: other, root }, steps - 1))];
}

/**
 * @param {Schema} schema
 * @param {string} name
 */
function keywords(schema, name) {
  return partsOf(schema).flatMap((part) => valueAt(part, name) ?? []);
}

/** @param {Schema} schema */
export function descriptionOf(schema) {
  return textOf(keywords(schema, 'description')[0]);
}

/**
 * @param {Schema} schema
 * @returns {Schema}
 */
export function itemSchemaOf(schema) {
  return { own: keywords(schema, 'items')[0], root: schema.root };
}

/**
 * @param {Schema} schema
 * @returns {Map<string, Schema>}
 */
export function propertiesOf(schema) {
  const members = keywords(schema, 'properties').flatMap(membersOf);
  return new Map(members.map(({ key, value }) => [key, { own: value, root: schema.root }]));
}

/**
 * For a key that is not among the properties. Nothing, unless the object is a map that takes it.
 * @param {Schema} schema
 * @param {string} key
 * @returns {Schema | undefined}
 */
export function otherSchemaOf(schema, key) {
  const patterned = keywords(schema, 'patternProperties').flatMap(membersOf);
  const own = patterned.find((member) => matches(member.key, key))?.value ?? keywords(schema, 'additionalProperties')[0];
  const isFree = schema.own !== schema.root && propertiesOf(schema).size === 0 && patterned.length === 0;
  return (own ? textOf(own) !== 'false' : isFree) ? { own, root: schema.root } : undefined;
}

/** @type {(pattern: string, text: string) => boolean} */
function matches(pattern, text) {
  try {
    return new RegExp(pattern).test(text);
  } catch {
    return false;
  }
}

/** @param {Schema} schema */
export function requiredOf(schema) {
  return keywords(schema, 'required').flatMap(itemsOf).map(textOf);
}

/** @param {Schema} schema */
export function factsOf(schema) {
  const [minimum, maximum] = ['minimum', 'maximum'].map((name) => textOf(keywords(schema, name)[0]));
  const types = new Set(declaredChoices(schema).map(({ label }) => label));
  const bounds = [minimum && `from ${minimum}`, maximum && `up to ${maximum}`].join(' ').trim();
  return [[...types].join(' or '), bounds];
}

/**
 * @param {string} type
 * @param {Schema} schema
 * @returns {Choice}
 */
function choiceOfType(type, schema, isDeclared = true) {
  /** @type {Tree[]} */
  const values = type === 'boolean' ? ['true', 'false'].map((text) => ({ kind: 'word', text })) : [];
  return { label: type, kind: KINDS.get(type) ?? 'text', schema, values, isDeclared };
}

/**
 * @param {Schema} schema
 * @returns {Choice[]}
 */
function declaredChoices(schema, steps = MOST_STEPS) {
  const values = [...itemsOf(keywords(schema, 'enum')[0]), ...keywords(schema, 'const')];
  if (values.length) return [{ label: 'enum', kind: 'listed', schema, values, isDeclared: true }];
  const hasProperties = propertiesOf(schema).size > 0;
  const alternatives = ['anyOf', 'oneOf'].flatMap((name) => keywords(schema, name)).flatMap(itemsOf);
  if (steps && !hasProperties) {
    const choices = alternatives.flatMap((own) => declaredChoices({ own, root: schema.root }, steps - 1));
    if (choices.length) return choices;
  }
  const isObject = hasProperties || keywords(schema, 'additionalProperties').length > 0;
  const [type] = keywords(schema, 'type');
  const types = type ? (type.kind === 'list' ? type.items : [type]).map(textOf) : isObject ? ['object'] : [];
  return types.sort((a, b) => Number(a === 'null') - Number(b === 'null')).map((name) => choiceOfType(name, schema));
}

/**
 * Those of the schema come first. The rest are there to try what the server refuses.
 * @param {Schema} schema
 */
export function choicesOf(schema) {
  const declared = declaredChoices(schema);
  const others = ANY_TYPES.map((type) => choiceOfType(type, ANY, declared.length === 0)).filter(
    ({ kind, label }) => !declared.some((choice) => (kind === 'listed' ? choice.label === label : choice.kind === kind)),
  );
  const numbered = declared.map((choice, index) => {
    const isShared = declared.some((other) => other !== choice && other.label === choice.label);
    const hint = textOf(keywords(choice.schema, 'title')[0]) || [...propertiesOf(choice.schema).keys()].join(', ');
    return isShared ? { ...choice, label: `${index + 1}. ${hint || choice.label}` } : choice;
  });
  return [...numbered, ...others];
}

/**
 * The choice that can show this value as it is.
 * @param {Choice[]} choices
 * @param {Tree | undefined} tree
 */
export function choiceFor(choices, tree) {
  if (!tree) return choices[0];
  const fitting = choices.filter(({ kind, values }) =>
    kind === 'listed'
      ? values.some((value) => write(value) === write(tree))
      : kind === (tree.kind === 'word' ? tree.text : tree.kind),
  );
  const knownKeys = (/** @type {Choice} */ { schema }) =>
    membersOf(tree).filter(({ key }) => propertiesOf(schema).has(key)).length;
  return fitting.find(({ label }) => label === tree.choice) ?? fitting.sort((a, b) => knownKeys(b) - knownKeys(a))[0];
}
