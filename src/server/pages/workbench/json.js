// JSON as a tree that loses nothing: a number keeps its digits, and an object its repeated keys.

/**
 * @typedef {{ kind: 'text' | 'number' | 'word', text: string }} Leaf A word is `true`, `false` or `null`.
 * @typedef {{ key: string, value: Tree, hasKeyBox?: boolean }} Member With a box, its key is being typed.
 * @typedef {{ kind: 'object', members: Member[], isImplied?: boolean }} ObjectTree An implied one goes with its last member.
 * @typedef {{ kind: 'list', items: Tree[] }} ListTree
 * @typedef {(Leaf | ObjectTree | ListTree) & { choice?: string, isFromMenu?: boolean }} Tree `choice` names the
 *   alternative that was picked. One that is from the menu has not been edited since.
 */

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]|[^\s,:[\]{}]+/g;
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;
const DEEPEST = 256;

/**
 * Throws if the text is not JSON.
 * @param {string} text
 * @returns {Tree}
 */
export function parse(text) {
  JSON.parse(text);
  const tokens = text.match(TOKEN) ?? [];
  let at = 0;
  /** @type {(depth: number) => Tree} */
  const read = (depth) => {
    if (depth > DEEPEST) throw new Error('It is nested too deeply.');
    const token = tokens[at++];
    if (token === '[') {
      const items = [];
      while (tokens[at] !== ']') items.push(read(depth + 1));
      at++;
      return { kind: 'list', items };
    }
    if (token === '{') {
      const members = [];
      while (tokens[at] !== '}') members.push({ key: JSON.parse(tokens[at++]), value: read(depth + 1) });
      at++;
      return { kind: 'object', members };
    }
    if (token.startsWith('"')) return { kind: 'text', text: JSON.parse(token) };
    return { kind: NUMBER.test(token) ? 'number' : 'word', text: token };
  };
  return read(0);
}

/**
 * A number that is half typed goes as text, so that the server says what is wrong with it.
 * @param {Tree} tree
 * @returns {string}
 */
export function write(tree, indent = '') {
  const inner = `${indent}  `;
  /** @type {(open: string, lines: string[], close: string) => string} */
  const enclose = (open, lines, close) =>
    lines.length ? `${open}\n${inner}${lines.join(`,\n${inner}`)}\n${indent}${close}` : open + close;
  if (tree.kind === 'list') {
    const lines = tree.items.map((item) => write(item, inner));
    return enclose('[', lines, ']');
  }
  if (tree.kind === 'object') {
    const lines = tree.members.map(({ key, value }) => `${JSON.stringify(key)}: ${write(value, inner)}`);
    return enclose('{', lines, '}');
  }
  const isBare = tree.kind === 'word' || (tree.kind === 'number' && isNumber(tree.text));
  return isBare ? tree.text.trim() : JSON.stringify(tree.text);
}

/** @param {string} text */
export function isNumber(text) {
  return NUMBER.test(text.trim());
}

/**
 * Text cannot say that `"30m"` is a half-typed number. So a tree that was read from it keeps what the form knew.
 * @param {Tree} read
 * @param {Tree | undefined} known
 * @returns {Tree}
 */
export function withKnown(read, known) {
  if (read.kind === 'list' && known?.kind === 'list') {
    return { ...known, items: read.items.map((item, index) => withKnown(item, known.items[index])), ...edited(read, known) };
  }
  if (read.kind === 'object' && known?.kind === 'object') {
    const byKey = Map.groupBy(known.members, ({ key }) => key);
    const members = read.members.map(({ key, value }) => {
      const old = byKey.get(key)?.shift();
      return { ...old, key, value: withKnown(value, old?.value) };
    });
    return { ...known, members, ...edited(read, known) };
  }
  return known && write(known) === write(read) ? known : read;
}

/** @type {(read: Tree, known: Tree) => { isFromMenu?: false }} */
function edited(read, known) {
  return known.isFromMenu && write(known) !== write(read) ? { isFromMenu: false } : {};
}

/**
 * Keeps the first member of each key, and returns the paths of the others.
 * @param {Tree} tree
 * @returns {string[]}
 */
export function dropRepeats(tree, path = '') {
  if (tree.kind !== 'object') return itemsOf(tree).flatMap((item, index) => dropRepeats(item, `${path}[${index}]`));
  const groups = [...Map.groupBy(tree.members, ({ key }) => key).values()];
  tree.members = groups.map(([first]) => first);
  return groups.flatMap(([{ key, value }, ...repeats]) => {
    const own = path ? `${path}.${key}` : key;
    return [...(repeats.length ? [own] : []), ...dropRepeats(value, own)];
  });
}

/** @param {Tree | undefined} tree */
export function membersOf(tree) {
  return tree?.kind === 'object' ? tree.members : [];
}

/** @param {Tree | undefined} tree */
export function itemsOf(tree) {
  return tree?.kind === 'list' ? tree.items : [];
}

/** @param {Tree | undefined} tree */
export function textOf(tree) {
  return tree && 'text' in tree ? tree.text : '';
}

/**
 * @param {Tree | undefined} tree
 * @param {string} key
 */
export function valueAt(tree, key) {
  return membersOf(tree).find((member) => member.key === key)?.value;
}
