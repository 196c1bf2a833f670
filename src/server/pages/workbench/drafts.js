// What was typed for each tool. It lasts as long as the tab, and belongs to one caller.

/**
 * @typedef {object} Draft
 * @property {string} text The input, as it is previewed and sent.
 * @property {import('./json.js').Tree} [tree] As the form last held it.
 * @property {import('./retype.js').Shelf} [shelf]
 */

const KEY = 'tenon-drafts';

/** @type {{ caller?: string, entries: [string, Draft][] }} */
const stored = read();
const drafts = new Map(stored.entries);
let owner = stored.caller;

function read() {
  try {
    return JSON.parse(sessionStorage.getItem(KEY) ?? '');
  } catch {
    return { entries: [] };
  }
}

function store() {
  try {
    // First, so that older input cannot come back if this is too large to store.
    sessionStorage.removeItem(KEY);
    sessionStorage.setItem(KEY, JSON.stringify({ caller: owner, entries: [...drafts] }));
  } catch {
    // Without storage, drafts last until the page is loaded again.
  }
}

/** @param {string} caller */
export function keepDraftsOf(caller) {
  if (caller !== owner) drafts.clear();
  owner = caller;
  store();
}

/**
 * @param {string} tool
 * @returns {Draft}
 */
export function draftOf(tool) {
  return drafts.get(tool) ?? { text: '{}' };
}

/** @param {string} tool */
export function hasInput(tool) {
  return !['', '{}'].includes(draftOf(tool).text.trim());
}

export function toolsWithInput() {
  return [...drafts.keys()].filter(hasInput);
}

/**
 * @param {string} tool
 * @param {string} [heir] Without one, the draft is dropped.
 */
export function moveDraft(tool, heir) {
  if (heir) drafts.set(heir, draftOf(tool));
  drafts.delete(tool);
  store();
}

/**
 * @param {string} tool
 * @param {Draft} draft
 */
export function saveDraft(tool, draft) {
  drafts.set(tool, draft);
  store();
}
