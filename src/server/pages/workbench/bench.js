// The open tool: its input, its request and its calls.

import { announce, byId, make, makeButton, messageOf, prose } from '../common/dom.js';
import { request, requestJson } from './api.js';
import { callsOf, isOpen, startCall } from './calls.js';
import { clearCopy, copy } from './copy.js';
import { hasInput, moveDraft, toolsWithInput } from './drafts.js';
import { edit, inputOf } from './editor.js';
import { drawExplanation } from './explain.js';
import { badgeOf, drawHistory } from './history.js';
import { parse, textOf, valueAt } from './json.js';
import { chosenName, markChosen, toolNames } from './list.js';
import { drawPreview, updatePreview } from './preview.js';

/** In pixels. */
const LEAST_RESULT_IN_VIEW = 60;
const MOST_OFFERED = 3;
const sendButton = /** @type {HTMLButtonElement} */ (byId('send'));

/** As the server last described it. @type {{ name: string, listing: string, explained: string } | undefined} */
let open;
let opensAsked = 0;

/** Nothing while another tool is on its way, so that no key or click reaches the one before. */
function readyName() {
  return open?.name === chosenName() && !sendButton.disabled ? open.name : undefined;
}

/** @param {string} reason Stands in the bench's place. */
export function closeTool(reason) {
  opensAsked++;
  open = undefined;
  edit(undefined);
  clearCopy();
  drawPreview('');
  drawHistory([]);
  drawExplanation(undefined);
  for (const id of ['tool-name', 'tool-description', 'gone', 'stranded']) byId(id).replaceChildren();
  byId('bench').hidden = true;
  byId('empty').hidden = false;
  byId('empty').replaceChildren(...prose(reason));
}

/**
 * A tool that was renamed or removed stays on the page with its input.
 * @param {string} name
 * @param {string[]} added
 */
function showGone(name, added) {
  const offer = (/** @type {string} */ heir) =>
    makeButton(`Move the input to ${heir}`, () => {
      moveDraft(name, heir);
      location.hash = heir;
    });
  const heirs = hasInput(name) ? added.slice(0, MOST_OFFERED) : [];
  if (sendButton.disabled && added.length === 0) return;
  sendButton.disabled = true;
  byId('gone').replaceChildren('This tool is no longer served. Its input is kept. ', ...heirs.map(offer));
  drawPreview('');
}

/** Offers the input of tools that are no longer served to an open tool that has none. */
function offerStranded() {
  const [name, names] = [readyName(), toolNames()];
  const stranded = name && !hasInput(name) ? toolsWithInput().filter((tool) => !names.includes(tool)) : [];
  const offer = (/** @type {string} */ tool) => {
    const moveTo = (/** @type {string | undefined} */ heir) => () => {
      moveDraft(tool, heir);
      editOpenTool();
      byId('editor').focus();
    };
    const buttons = [makeButton('Use it here', moveTo(name)), ' ', makeButton('Discard it', moveTo(undefined))];
    return make('p', {}, ...prose(`\`${tool}\` is no longer served. Its input is kept. `), ...buttons);
  };
  byId('stranded').replaceChildren(...stranded.slice(-MOST_OFFERED).map(offer));
}

/**
 * Opens the tool that the address names, or brings it up to date. Resolves to whether it had changed.
 * @param {string[]} added The tools that a reload has brought.
 */
export async function openTool(added = []) {
  const [name, names, turn] = [chosenName(), toolNames(), ++opensAsked];
  markChosen();
  if (!names.includes(name)) {
    if (open?.name === name) showGone(name, added);
    else if (names.length === 0) closeTool('This caller may use no tool. Another token may hold more scopes.');
    else if (hasInput(name)) closeTool(`\`${name}\` is no longer served. Choose a tool, and move its input there.`);
    else closeTool(name ? `This caller has no tool \`${name}\`. Choose one from the list.` : 'Choose a tool.');
    return false;
  }
  const path = encodeURIComponent(name);
  try {
    const [listing, explanation] = await Promise.all([
      request(`ui/tools/${path}`).then((response) => response.text()),
      // A tool that makes no request has none.
      requestJson(`ui/explain/${path}`).catch(() => undefined),
    ]);
    return turn === opensAsked && show(name, listing, explanation);
  } catch (error) {
    if (turn !== opensAsked) return false;
    if (open?.name === name) announce(messageOf(error));
    else closeTool(`\`${name}\` could not be opened: ${messageOf(error)}`);
    return false;
  }
}

/**
 * @param {string} name
 * @param {string} listing As text, since `JSON.parse` would round the numbers of its schema.
 * @param {import('./explain.js').Explanation | undefined} explanation
 */
function show(name, listing, explanation) {
  const before = open?.name === name ? open : undefined;
  open = { name, listing, explained: JSON.stringify(explanation) };
  byId('bench').hidden = sendButton.disabled = false;
  byId('empty').hidden = true;
  byId('gone').replaceChildren();
  byId('tool-name').textContent = name;
  byId('tool-description').textContent = textOf(valueAt(parse(listing), 'description'));
  drawExplanation(explanation);
  if (!before) {
    drawPreview('');
    drawHistory(callsOf(name));
  }
  if (listing === before?.listing) inputChanged();
  else editOpenTool();
  if (!before) for (const id of ['editor', 'outcome', 'tool-description']) byId(id).scrollTop = 0;
  return before !== undefined && (before.listing !== listing || before.explained !== open.explained);
}

function editOpenTool() {
  if (open) edit({ name: open.name, schema: valueAt(parse(open.listing), 'inputSchema'), onChange: inputChanged });
}

function inputChanged() {
  clearCopy();
  offerStranded();
  previewOpenTool();
}

function previewOpenTool() {
  const name = readyName();
  if (name) updatePreview(name, inputOf(name));
}

/**
 * @param {string} name
 * @param {import('./calls.js').Call} call
 */
function callChanged(name, call) {
  // It may have spent a quota, or set a mark.
  if (!isOpen(call)) previewOpenTool();
  if (name !== open?.name) return announce(`The call of ${name}: ${badgeOf(call).textContent}.`);
  drawHistory(callsOf(name));
  const isOutOfView = byId('result').getBoundingClientRect().top > innerHeight - LEAST_RESULT_IN_VIEW;
  const hasTypedOn = call.input !== inputOf(name);
  if (call.outcome.state !== 'running' && isOutOfView && !hasTypedOn) byId('result-bar').scrollIntoView();
}

function send() {
  const name = readyName();
  if (name) startCall(name, inputOf(name), (call) => callChanged(name, call));
}

// A quick call can end between the clicks of a double click, or the repeats of a held key.
sendButton.addEventListener('click', (event) => event.detail > 1 || send());
byId('result').addEventListener('click', (event) => event.detail > 1 && event.stopPropagation(), { capture: true });
byId('last-outcome').addEventListener('click', () => byId('result').focus());
addEventListener('keydown', (event) => {
  if (event.key === 'Enter' && event.repeat && event.target instanceof HTMLButtonElement) event.preventDefault();
});
byId('bench').addEventListener('keydown', (event) => {
  if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  if (!event.repeat) send();
});
byId('cancel').addEventListener('click', (event) => {
  if (event.detail > 1) return;
  // Not Send, where a second press of the key would make the call again.
  byId('last-outcome').focus();
  callsOf(open?.name ?? '')[0]?.cancel();
});
for (const form of /** @type {const} */ (['curl', 'command', 'test'])) {
  byId(`copy-${form}`).addEventListener('click', () => open && copy(form, open.name, inputOf(open.name)));
}
