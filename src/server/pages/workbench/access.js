// The token and the headers that the user gave. Only what was accepted in the dialog is used.

import { byId, messageOf } from '../common/dom.js';
import { readToken } from '../common/server.js';

const dialog = /** @type {HTMLDialogElement} */ (byId('access'));
const token = /** @type {HTMLInputElement} */ (byId('token'));
const lines = /** @type {HTMLTextAreaElement} */ (byId('headers'));
const HEADER = /^([\w!#$%&'*+.^`|~-]+)\s*:\s*(.*)$/;
const OWN_HEADER = /^(accept|content-type|mcp-.*|tenon-send-id)$/i;

let accepted = { token: '', lines: '', headers: new Headers() };

/** The same object until the user changes them. */
export function accessHeaders() {
  return accepted.headers;
}

/** These can say who calls, as a token does. */
export function headerLines() {
  return accepted.lines.trim();
}

/** Throws for what a browser would refuse to send, or would drop without a word. */
function readHeaders() {
  const headers = new Headers();
  for (const [index, line] of lines.value.split('\n').entries()) {
    if (!line.trim()) continue;
    const [, name, value] = HEADER.exec(line.trim()) ?? [];
    const fault = (/** @type {string} */ text) => new Error(`Line ${index + 1} of the headers ${text}.`);
    if (!name) throw fault('must have the form "Name: value"');
    if (/\p{Cc}/u.test(value)) throw fault('has a control character');
    if (OWN_HEADER.test(name) || !new Request('/', { headers: [[name, '']] }).headers.has(name)) {
      throw fault(`sets ${name}, which this page cannot send`);
    }
    // A browser sends one byte for each character, and the server reads UTF-8.
    headers.append(name, String.fromCharCode(...new TextEncoder().encode(value)));
  }
  const bearer = readToken(token.value);
  if (bearer) headers.set('authorization', `Bearer ${bearer}`);
  return headers;
}

/** @param {string} reason */
export function askForAccess(reason) {
  if (dialog.open) return;
  byId('access-reason').textContent = reason;
  token.value = accepted.token;
  lines.value = accepted.lines;
  dialog.showModal();
}

/** @param {() => void} listener */
export function onAccessChange(listener) {
  dialog.addEventListener('submit', (event) => {
    event.preventDefault();
    try {
      accepted = { token: token.value, lines: lines.value, headers: readHeaders() };
    } catch (error) {
      byId('access-reason').textContent = messageOf(error);
      return;
    }
    dialog.close();
    listener();
  });
}

byId('edit-access').addEventListener('click', () => askForAccess(''));
byId('leave-access').addEventListener('click', () => dialog.close());
