// One approval, from its request to its verdict. It keeps its place on the page until the page is loaded again.

import { make, makeButton, messageOf } from '../common/dom.js';
import { Refused } from '../common/server.js';
import { decide, fetchStanding, millisecondsLeft } from './api.js';

/**
 * @typedef {import('./api.js').Approval} Approval
 * @typedef {import('./api.js').Verdict} Verdict
 */

export const PARTICIPLES = { approve: 'approved', deny: 'denied' };
/** The clocks are compared to the second. */
const CLOCK_ERROR = 2000;

/** @param {number} milliseconds */
function timeLeft(milliseconds) {
  const minutes = Math.floor(milliseconds / 60_000);
  const hours = Math.floor(minutes / 60);
  if (hours >= 48) return `${Math.floor(hours / 24)} days left`;
  if (hours) return `${hours} h ${minutes % 60} min left`;
  return minutes ? `${minutes} min left` : `${Math.max(Math.floor(milliseconds / 1000), 0)} s left`;
}

export class Card {
  /** @type {'pending' | 'deciding' | 'closed'} */
  state = 'pending';
  #clock = make('span', { class: 'time-left' });
  #decision = make('div', { class: 'decision', role: 'status' });
  #problem = make('p', { class: 'bad', role: 'alert' });
  /** Then a decision that the server has may be this person's own. */
  #hasLostAnswer = false;

  /** @param {Approval} approval */
  constructor(approval) {
    const { id, server, tool, caller, by, message, request } = approval;
    const code = (/** @type {string} */ text) => make('code', {}, text);
    const reason = make('input', { 'aria-label': 'Reason for a denial', placeholder: 'Reason, if you deny it' });
    const deny = makeButton('Deny', () => this.#decide('deny', reason.value.trim() || undefined), { class: 'deny' });
    const approve = makeButton('Approve', () => this.#decide('approve'), { class: 'primary' });
    this.#decision.append(reason, make('p', { class: 'actions' }, deny, approve));
    this.approval = approval;
    this.element = make(
      'article',
      { class: 'card', id: `approval-${id}`, tabindex: '-1' },
      make('h2', {}, message),
      make('p', {}, code(caller), ' asks to call ', code(tool), ' on ', code(server), '.'),
      make('pre', { class: 'request' }, request),
      make('p', { class: 'facts' }, id, by ? ` · for ${by} to decide` : '', this.#clock),
      this.#decision,
      this.#problem,
    );
    this.showTimeLeft();
  }

  showTimeLeft() {
    this.#clock.textContent = this.state === 'closed' ? '' : timeLeft(millisecondsLeft(this.approval));
  }

  /** For when the server no longer has it as pending. */
  async findOutWhy() {
    const standing = await fetchStanding(this.approval.id);
    if (this.state !== 'pending') return;
    const first = this.#hasLostAnswer ? '' : 'Somebody else has decided first. ';
    if (standing?.decision) this.#close('open', `${first}It was ${PARTICIPLES[standing.decision]} by ${standing.decider}.`);
    else if (standing) return;
    else if (millisecondsLeft(this.approval) < CLOCK_ERROR) this.#close('quiet', 'It has expired.');
    else this.#close('open', 'It no longer waits here. Somebody else has decided first, or its definition is gone.');
  }

  /**
   * @param {Verdict} verdict
   * @param {string} [reason]
   */
  async #decide(verdict, reason) {
    if (this.state !== 'pending') return;
    this.state = 'deciding';
    this.#problem.replaceChildren();
    try {
      await decide(this.approval.id, verdict, reason);
      const afterDenial = this.approval.by ? '' : 'Its caller can still confirm it themselves.';
      const next = verdict === 'approve' ? 'Its caller can now repeat the call.' : afterDenial;
      this.#close(verdict === 'approve' ? 'good' : 'bad', `You have ${PARTICIPLES[verdict]} it. ${next}`);
    } catch (error) {
      this.state = 'pending';
      this.#hasLostAnswer ||= !(error instanceof Refused);
      this.#problem.textContent =
        error instanceof Refused ? error.message : `The server may not have your decision (${messageOf(error)}).`;
      await this.findOutWhy().catch(() => undefined);
    }
  }

  /**
   * @param {'good' | 'bad' | 'open' | 'quiet'} mood
   * @param {string} text
   */
  #close(mood, text) {
    this.state = 'closed';
    if (this.#decision.contains(document.activeElement)) this.element.focus({ preventScroll: true });
    this.#decision.replaceChildren(make('p', { class: mood }, text));
    this.#problem.replaceChildren();
    this.showTimeLeft();
  }
}
