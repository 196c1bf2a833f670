// Draws a tool's calls: the latest in full, and the earlier ones folded.

import { byId, make, makeBadge, makeButton } from '../common/dom.js';
import { isOpen } from './calls.js';
import { drawAnswer, sizeOf, verdictOf } from './result.js';

/** @typedef {import('./calls.js').Call} Call */

/** @type {Record<Exclude<Call['outcome']['state'], 'answered'>, ['bad' | 'open' | 'quiet', string]>} */
const BADGES = {
  running: ['open', 'Running'],
  asking: ['open', 'Needs your confirmation'],
  declined: ['quiet', 'Declined'],
  'not sent': ['bad', 'Not sent'],
  unknown: ['open', 'Outcome unknown'],
};

/** @param {Call} call */
export function badgeOf({ outcome }) {
  const [mood, text] = outcome.state === 'answered' ? verdictOf(outcome) : BADGES[outcome.state];
  return makeBadge(mood, text);
}

/**
 * It is no dialog and takes no focus, so no key that was meant for a field can answer it.
 * @param {string} question
 * @param {(isAccepted: boolean) => void} answer
 */
function drawQuestion(question, answer) {
  const makeAnswer = (/** @type {string} */ text, /** @type {boolean} */ isAccepted) => {
    const choose = () => {
      byId('result').focus();
      answer(isAccepted);
    };
    return makeButton(text, choose, isAccepted ? { class: 'primary' } : {});
  };
  const buttons = make('p', { class: 'actions' }, makeAnswer('Decline', false), makeAnswer('Accept and send', true));
  return make('div', { id: 'confirm' }, make('pre', { id: 'confirm-text' }, question), buttons);
}

/** @param {Call} call */
function drawOutcome({ outcome, isForeign }) {
  if (isForeign) return [make('p', {}, 'The last caller sent this call, so its input and result are not shown.')];
  if (outcome.state === 'running') return [make('p', { class: 'hint' }, 'Waiting for the answer…')];
  if (outcome.state === 'asking') return [drawQuestion(outcome.question, outcome.answer)];
  return outcome.state === 'answered' ? drawAnswer(outcome) : [make('p', {}, outcome.reason)];
}

/** @param {Call} call */
function factsOf(call) {
  const facts = [call.started.toLocaleTimeString()];
  if (call.outcome.state === 'answered') facts.push(sizeOf(call.outcome), `${Math.round(call.outcome.milliseconds)} ms`);
  return [badgeOf(call), ` ${facts.join(' · ')}`];
}

/** @param {Call | undefined} call */
function shownInputOf(call) {
  return call && !call.isForeign ? call.input : '';
}

/** @param {Call} call */
function drawEarlier(call) {
  const card = make('div', { class: 'card' }, make('pre', { class: 'hint' }, shownInputOf(call)), ...drawOutcome(call));
  return make('details', {}, make('summary', {}, ...factsOf(call)), card);
}

/** @param {Call[]} calls */
export function drawHistory([latest, ...earlier]) {
  byId('send').textContent = latest?.outcome.state === 'running' ? 'Sending…' : 'Send';
  byId('send').ariaBusy = String(isOpen(latest));
  byId('cancel').hidden = !isOpen(latest);
  byId('last-outcome').hidden = !latest;
  byId('last-outcome').replaceChildren(latest ? badgeOf(latest) : '');
  byId('result-facts').replaceChildren(...(latest ? factsOf(latest) : []));
  byId('result').replaceChildren(
    ...(latest ? drawOutcome(latest) : [make('p', { class: 'hint' }, 'Nothing has been sent yet.')]),
  );
  byId('result-input').hidden = !shownInputOf(latest);
  byId('result-input-text').textContent = shownInputOf(latest);
  byId('earlier').replaceChildren(
    ...(earlier.length ? [make('h3', {}, 'Earlier calls')] : []),
    ...earlier.map(drawEarlier),
  );
}
