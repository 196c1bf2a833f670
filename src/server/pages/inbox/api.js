// The routes under `/approvals`, with the approver's token.

import { refusalOf, Refused } from '../common/server.js';

/**
 * @typedef {{ id: string, server: string, tool: string, caller: string, by: string | null, message: string,
 *   request: string, expires: string }} Approval
 * @typedef {'approve' | 'deny'} Verdict
 * @typedef {{ decision: Verdict | null, decider: string | null }} Standing
 */

const KEY = 'tenon-approver-token';
const PATIENCE = 15_000;

/** How far the server's clock is ahead of this device's. */
let clockOffset = 0;

export function token() {
  return sessionStorage.getItem(KEY) ?? '';
}

/** @param {string} text */
export function setToken(text) {
  sessionStorage.setItem(KEY, text);
}

/** @param {Approval} approval */
export function millisecondsLeft({ expires }) {
  return Date.parse(expires) - Date.now() - clockOffset;
}

/**
 * A POST if there is a body.
 * @param {string} path
 * @param {object} [body]
 */
async function request(path, body) {
  const response = await fetch(`../approvals${path}`, {
    method: body ? 'POST' : 'GET',
    headers: token() ? { authorization: `Bearer ${token()}` } : {},
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(PATIENCE),
    cache: 'no-store',
  });
  clockOffset = Date.parse(response.headers.get('date') ?? '') - Date.now() || 0;
  if (!response.ok) throw await refusalOf(response);
  return response.json();
}

/** @returns {Promise<Approval[]>} */
export async function fetchPending() {
  return (await request('')).approvals;
}

/**
 * Nothing, once it has expired or has been used.
 * @param {string} id
 * @returns {Promise<Standing | undefined>}
 */
export async function fetchStanding(id) {
  try {
    return await request(`/${encodeURIComponent(id)}`);
  } catch (error) {
    if (error instanceof Refused && error.status === 404) return undefined;
    throw error;
  }
}

/**
 * @param {string} id
 * @param {Verdict} decision
 * @param {string} [reason]
 */
export async function decide(id, decision, reason) {
  await request(`/${encodeURIComponent(id)}`, { decision, reason });
}
