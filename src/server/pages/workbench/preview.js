// What the server would do with the input: its request, and how each guard stands.

import { byId, make, makeBadge, makeTable, messageOf } from '../common/dom.js';
import { requestJson } from './api.js';
import { dropRepeats, parse, write } from './json.js';
import { isMissing, REPEATED, showProblems } from './problems.js';
import { drawLegend, drawRequest } from './request.js';

/**
 * @typedef {import('./problems.js').Problem} Problem
 * @typedef {{ expression: string, message: string, verdict: string }} Condition
 * @typedef {{ message: string, by: string | null, unless: string | null, isCertain: boolean }} Question
 * @typedef {{ rate: string, cost: string | null, left: string | null }} Quota
 * @typedef {{ obstacles: string[], marks: string[] | null, questions: Question[], quotas: Quota[] }} Outlook
 * @typedef {import('./request.js').MarkedRequest & { lookups: { name: string, method: string, url: string }[],
 *   conditions: Condition[], dropped: [string, string][], problems: Problem[], outlook: Outlook,
 *   curl: string | null, command: string | null, test: string | null, notes: Record<string, string[]> }} Preview
 */

/** @type {{ tool: string, input: string } | undefined} */
let wanted;
let isAsking = false;

/**
 * @param {string} tool
 * @param {string} input
 * @returns {Promise<Preview>}
 */
export function fetchPreview(tool, input) {
  return requestJson(`ui/preview/${encodeURIComponent(tool)}`, input);
}

/**
 * The server reads no further than a repeated key, so it is asked again without, to learn what else is wrong.
 * @param {string} tool
 * @param {string} input
 */
async function fetchDespiteRepeats(tool, input) {
  try {
    return await fetchPreview(tool, input);
  } catch (error) {
    const repeated = repeatsIn(input);
    if (!repeated) throw error;
    const preview = await fetchPreview(tool, repeated.rest);
    preview.problems.unshift(...repeated.paths.map((input) => ({ input, rule: REPEATED, message: 'is given twice' })));
    return preview;
  }
}

/** @param {string} input */
function repeatsIn(input) {
  try {
    const tree = parse(input);
    const paths = dropRepeats(tree);
    return paths.length ? { paths, rest: write(tree) } : undefined;
  } catch {
    return undefined;
  }
}

/**
 * One request at a time, and only the answer for the latest input is drawn.
 * @param {string} tool
 * @param {string} input
 */
export async function updatePreview(tool, input) {
  wanted = { tool, input };
  byId('request').ariaBusy = 'true';
  if (isAsking) return;
  isAsking = true;
  while (wanted) {
    /** @type {NonNullable<typeof wanted>} */
    const asked = wanted;
    const answer = await fetchDespiteRepeats(asked.tool, asked.input).catch(messageOf);
    if (asked === wanted) drawPreview(answer);
  }
  isAsking = false;
}

/** @param {Preview | string} answer A string says why there is no request. */
export function drawPreview(answer) {
  wanted = undefined;
  const preview = typeof answer === 'string' ? undefined : answer;
  const { dropped = [], lookups = [], conditions = [], outlook } = preview ?? {};
  const problems = problemsOf(answer);
  showProblems(problems);
  byId('dropped').hidden = dropped.length === 0;
  byId('dropped-list').replaceChildren(
    ...dropped.map(([name, value]) => make('li', {}, make('s', {}, `${name}: ${value}`))),
  );
  byId('verdict').replaceChildren(preview ? verdictOf(preview, problems) : '');
  byId('request').ariaBusy = 'false';
  byId('request').replaceChildren(...(preview ? drawRequest(preview) : [make('p', { class: 'hint' }, 'No request.')]));
  byId('legend').replaceChildren(...(preview ? drawLegend(preview) : []));
  const lookupRows = lookups.map(({ name, method, url }) => [name, make('code', {}, `${method} ${url}`)]);
  byId('lookups').replaceChildren(...makeTable('Looked up first', lookupRows));
  byId('conditions').replaceChildren(...makeTable('Conditions', conditions.map(conditionRow)));
  byId('questions').replaceChildren(...makeTable('Asks a person', outlook?.questions.map(questionRow) ?? []));
  byId('quotas').replaceChildren(...makeTable('Quotas', outlook?.quotas.map(quotaRow) ?? []));
  byId('marks').replaceChildren(...makeTable("This caller's marks", outlook?.marks ? [[marksOf(outlook.marks)]] : []));
}

/**
 * @param {Preview | string} answer
 * @returns {Problem[]}
 */
function problemsOf(answer) {
  const ofCall = (/** @type {string} */ message) => ({ input: '', rule: '', message });
  if (typeof answer === 'string') return answer ? [ofCall(answer)] : [];
  return [...answer.problems, ...answer.outlook.obstacles.map(ofCall)];
}

/**
 * @param {Preview} preview
 * @param {Problem[]} problems
 */
function verdictOf({ lookups, outlook: { questions } }, problems) {
  if (!problems.every(isMissing)) return makeBadge('bad', 'Would be refused');
  if (problems.length) return makeBadge('quiet', 'Incomplete');
  const verdict = lookups.length ? 'Allowed so far' : 'Allowed';
  const certain = questions.filter(({ isCertain }) => isCertain);
  if (certain.length === 0) return makeBadge('good', verdict);
  return makeBadge('open', `${verdict}, once ${certain.some(({ by }) => by) ? 'approved' : 'confirmed'}`);
}

/** @param {Condition} condition */
function conditionRow({ expression, message, verdict }) {
  const mood = verdict === 'holds' ? 'good' : verdict === 'fails' ? 'bad' : 'open';
  return [makeBadge(mood, verdict), make('code', {}, expression), message];
}

/** @param {Question} question */
function questionRow({ message, by, unless, isCertain }) {
  const expression = make('code', {}, unless ?? '');
  const cause = isCertain ? ['since ', expression, ' does not hold'] : ['unless ', expression];
  const badge = makeBadge('open', by ? `someone with ${by}` : 'the caller');
  return [badge, make('span', {}, ...(unless ? cause : ['always'])), message];
}

/** @param {Quota} quota */
function quotaRow({ rate, cost, left }) {
  const balance = left === null ? 'The balance needs a complete call.' : `${left} left`;
  return [make('code', {}, rate), balance, cost === null ? '' : `This call costs ${cost}.`];
}

/** @param {string[]} names */
function marksOf(names) {
  const badges = names.flatMap((name) => [makeBadge('open', name), ' ']);
  return make('span', {}, ...(names.length ? badges : ['None is set.']));
}
