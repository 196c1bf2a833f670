// Keeps the inbox in step with the server. New approvals join at the end, so that none moves under a finger.

import { announce, byId, messageOf } from '../common/dom.js';
import { readToken, Refused } from '../common/server.js';
import { fetchPending, fetchStanding, setToken, token } from './api.js';
import { Card, PARTICIPLES } from './card.js';

const INTERVAL = 2000;
const tokenBox = /** @type {HTMLInputElement} */ (byId('token'));

/** @type {Map<string, Card>} */
const cards = new Map();
/** The approval that the address names, until it has been shown. */
let linkedId = '';
/** Counts the changes of token, so that nothing which was asked for before one is shown after it. */
let turn = 0;

/** @param {string} id */
async function showLinked(id) {
  const element = cards.get(id)?.element;
  element?.focus({ preventScroll: true });
  element?.scrollIntoView();
  byId('linked').textContent = element ? '' : `About ${id}: ${await whyNotListed(id).catch(messageOf)}`;
}

/** @param {string} id */
async function whyNotListed(id) {
  const standing = await fetchStanding(id);
  if (!standing?.decision) return 'It does not wait here. It may have expired, or have been approved and used.';
  return `It was ${PARTICIPLES[standing.decision]} by ${standing.decider}.`;
}

/** @param {import('./api.js').Approval[]} pending */
async function show(pending) {
  announce('');
  if (byId('sign-in').contains(document.activeElement)) byId('approvals').focus();
  byId('sign-in').hidden = true;
  byId('sign-out').hidden = false;
  for (const approval of pending.filter(({ id }) => !cards.has(id))) {
    const card = new Card(approval);
    cards.set(approval.id, card);
    byId('approvals').append(card.element);
  }
  byId('empty').textContent = pending.length ? '' : 'Nothing waits for your approval.';
  document.title = `${pending.length ? `(${pending.length}) ` : ''}tenon approvals`;
  if (linkedId) showLinked(linkedId);
  linkedId = '';
  for (const [id, card] of cards) {
    card.showTimeLeft();
    if (card.state === 'pending' && !pending.some((approval) => approval.id === id)) await card.findOutWhy();
  }
}

function clear() {
  cards.clear();
  for (const id of ['approvals', 'linked', 'empty', 'status']) byId(id).replaceChildren();
  byId('sign-out').hidden = true;
}

/** @param {string} reason */
function askForToken(reason) {
  byId('sign-in-reason').textContent = token() ? reason : '';
  setToken('');
  clear();
  byId('sign-in').hidden = false;
  tokenBox.focus();
}

/** Goes on until the token is refused or changed. */
async function watch() {
  const own = ++turn;
  while (own === turn) {
    try {
      const pending = await fetchPending();
      if (own === turn) await show(pending);
    } catch (error) {
      if (own !== turn) return;
      if (error instanceof Refused && error.status === 401) return askForToken(error.message);
      if (error instanceof Refused && error.status === 403) byId('empty').textContent = error.message;
      else announce(`Not connected (${messageOf(error)}). Trying again…`);
    }
    await new Promise((resolve) => setTimeout(resolve, INTERVAL));
  }
}

/** @param {string} text */
function useToken(text) {
  setToken(text);
  clear();
  watch();
}

function readAddress() {
  const named = new URLSearchParams(location.hash.slice(1));
  const given = named.get('token');
  linkedId = named.get('id') ?? '';
  if (!given) return watch();
  history.replaceState(null, '', location.pathname);
  useToken(given);
}

byId('sign-in').addEventListener('submit', (event) => {
  event.preventDefault();
  try {
    useToken(readToken(tokenBox.value));
  } catch (error) {
    byId('sign-in-reason').textContent = messageOf(error);
  }
  tokenBox.value = '';
});
byId('sign-out').addEventListener('click', () => useToken(''));
addEventListener('hashchange', readAddress);
readAddress();
