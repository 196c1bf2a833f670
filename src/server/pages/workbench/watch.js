// Asks how the server stands. A stream would hold one of the six connections that all tabs share.

import { Refused } from '../common/server.js';
import { accessHeaders } from './access.js';
import { request, requestJson } from './api.js';

/**
 * @typedef {{ caller: string, version: string, diagnostic: string | null }} State
 * @typedef {{ name: string, tools: import('./list.js').Row[], warnings: string[] }} Server
 * @typedef {object} Watcher
 * @property {(state: State) => void} onState
 * @property {(server: Server) => void} onTools Called at first, and after each change.
 * @property {(reason: string) => void} onLockedOut
 * @property {(error: unknown) => void} onTrouble
 */

const INTERVAL = 1000;
const PATIENCE = 4000;
const STALLED = 'it does not answer, or hanging requests hold all six connections that this browser allows';

/** @returns {Promise<State>} */
async function fetchState() {
  const signal = AbortSignal.timeout(PATIENCE);
  try {
    return await (await request('ui/state', { signal })).json();
  } catch (error) {
    throw signal.aborted ? new Error(STALLED) : error;
  }
}

/**
 * Goes on until the token is refused, or the user gives another.
 * @param {Watcher} watcher
 */
export async function watch({ onState, onTools, onLockedOut, onTrouble }) {
  const headers = accessHeaders();
  const isCurrent = () => headers === accessHeaders();
  let version = '';
  while (isCurrent()) {
    try {
      const state = await fetchState();
      /** @type {Server | undefined} */
      const server = state.version === version ? undefined : await requestJson('ui/tools');
      if (!isCurrent()) return;
      version = state.version;
      onState(state);
      if (server) onTools(server);
    } catch (error) {
      if (!isCurrent()) return;
      if (error instanceof Refused && error.status === 401) {
        return onLockedOut(headers.has('authorization') ? error.message : 'This server needs a token.');
      }
      version = '';
      onTrouble(error);
    }
    await new Promise((resolve) => setTimeout(resolve, INTERVAL));
  }
}
