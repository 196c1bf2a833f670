// Each tool's calls, and what is known of how each one ended.

import { messageOf } from '../common/dom.js';
import { Refused } from '../common/server.js';
import { accessHeaders } from './access.js';
import { answerQuestion, callTool, questionOf } from './send.js';

/**
 * @typedef {{ state: 'running' } | { state: 'asking', question: string, answer: (isAccepted: boolean) => void }
 *   | { state: 'not sent' | 'declined' | 'unknown', reason: string }
 *   | { state: 'answered' } & import('./send.js').Answer} Outcome
 * @typedef {object} Call
 * @property {string} input
 * @property {Date} started
 * @property {Outcome} outcome
 * @property {() => void} cancel
 * @property {boolean} [isForeign] Of an earlier caller, so that only how it ended may be shown.
 */

const MOST_KEPT = 20;
/** A browser has six connections for all its tabs, and past those it holds a request back and sends it later. */
const MOST_RUNNING = 4;
/** Each request of a call holds this lock, by which the tabs count them. */
const LOCK = 'tenon-call';
/** Statuses with which a request is turned away before it runs. Not 429: a busy server may be answering a repeat. */
const TURNED_AWAY = [400, 401, 403, 404, 413, 431];

/** The newest first. @type {Map<string, Call[]>} */
const histories = new Map();

/** @param {string} tool */
export function callsOf(tool) {
  return histories.get(tool) ?? [];
}

/** @param {Call | undefined} call */
export function isOpen(call) {
  return call?.outcome.state === 'running' || call?.outcome.state === 'asking';
}

export function openCalls() {
  return [...histories.values()].flat().filter(isOpen);
}

/** Nobody may answer a question that was put to another caller. */
export function declineQuestions() {
  for (const { outcome } of openCalls()) if (outcome.state === 'asking') outcome.answer(false);
}

/** A call that is on its way goes on, since cutting it off would leave its outcome unknown. */
export function forgetCalls() {
  for (const [tool, calls] of histories) {
    const kept = calls.filter((call) => call.outcome.state === 'running');
    for (const call of kept) call.isForeign = true;
    histories.set(tool, kept);
  }
}

/** @param {string} input */
async function obstacleTo(input) {
  try {
    JSON.parse(input);
  } catch (error) {
    return `The input is not JSON: ${messageOf(error)}`;
  }
  // On plain HTTP, off loopback, a page has no locks and counts only its own calls.
  const running = (await navigator.locks?.query())?.held?.length ?? openCalls().length - 1;
  return running < MOST_RUNNING ? '' : `${running} calls are running in this browser's tabs. Wait for one, or cancel it.`;
}

/**
 * @template T
 * @param {() => Promise<T>} work
 * @returns {Promise<T>}
 */
async function counted(work) {
  return navigator.locks ? navigator.locks.request(LOCK, { mode: 'shared' }, work) : work();
}

/**
 * @param {unknown} error
 * @param {boolean} wasCancelled
 * @returns {Outcome}
 */
function outcomeOfFailure(error, wasCancelled) {
  if (error instanceof Refused && TURNED_AWAY.includes(error.status)) {
    return { state: 'not sent', reason: error.message };
  }
  const cause = wasCancelled ? 'The call was cancelled' : 'The answer was lost';
  const answer = error instanceof Refused && error.status !== 409 ? ` The server said: ${error.message}` : '';
  const advice = 'The request may have reached the upstream, so look there before you send it again.';
  return { state: 'unknown', reason: `${cause}, and the outcome is unknown. ${advice}${answer}` };
}

/**
 * @param {import('./send.js').Sending} sending
 * @param {(outcome: Outcome) => void} report Gets each outcome but the last.
 * @returns {Promise<Outcome>}
 */
async function run(sending, report) {
  const reason = await obstacleTo(sending.input);
  if (reason) return { state: 'not sent', reason };
  const first = await counted(() => callTool(sending));
  const question = questionOf(first);
  if (question === undefined) return { state: 'answered', ...first };
  const isSameCaller = () => sending.access === accessHeaders();
  if (isSameCaller() && (await new Promise((answer) => report({ state: 'asking', question, answer })))) {
    report({ state: 'running' });
    return { state: 'answered', ...(await counted(() => answerQuestion(sending, first, true))) };
  }
  // This is for the audit log. Whether or not it arrives, the server sends nothing without an acceptance.
  answerQuestion(sending, first, false).catch(() => undefined);
  const cause = isSameCaller() ? 'You declined it' : 'The token or the headers changed before it was confirmed';
  return { state: 'declined', reason: `${cause}, so nothing was sent.` };
}

/**
 * @param {string} tool
 * @param {string} input
 * @param {(call: Call) => void} onChange
 */
export async function startCall(tool, input, onChange) {
  if (isOpen(callsOf(tool)[0])) return;
  const canceller = new AbortController();
  /** @type {Call} */
  const call = {
    input,
    started: new Date(),
    outcome: { state: 'running' },
    cancel: () => (call.outcome.state === 'asking' ? call.outcome.answer(false) : canceller.abort()),
  };
  const report = (/** @type {Outcome} */ outcome) => {
    call.outcome = outcome;
    onChange(call);
  };
  histories.set(tool, [call, ...callsOf(tool)].slice(0, MOST_KEPT));
  onChange(call);
  const sending = { tool, input, access: accessHeaders(), signal: canceller.signal };
  report(await run(sending, report).catch((error) => outcomeOfFailure(error, canceller.signal.aborted)));
}
