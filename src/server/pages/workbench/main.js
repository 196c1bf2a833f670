// Keeps the page in step with the server, the caller and the address.

import { announce, byId, messageOf } from '../common/dom.js';
import { askForAccess, headerLines, onAccessChange } from './access.js';
import { closeTool, openTool } from './bench.js';
import { declineQuestions, forgetCalls, openCalls } from './calls.js';
import { keepDraftsOf } from './drafts.js';
import { chosenName, setRows, toolNames } from './list.js';
import { watch } from './watch.js';

const MOST_NAMED = 3;

let caller = '';
let hasTools = false;

/**
 * @param {string} id
 * @param {string | null} text
 */
function showBanner(id, text) {
  byId(id).hidden = !text;
  // Writing the same text again would undo a selection.
  if (byId(`${id}-text`).textContent !== text) byId(`${id}-text`).textContent = text;
}

/** @param {string} reason */
function clearPage(reason) {
  hasTools = false;
  setRows([]);
  closeTool(reason);
  showBanner('diagnostic', null);
  showBanner('warnings', null);
  byId('server').textContent = '';
  announce('');
}

/**
 * @param {string} verb
 * @param {string[]} names
 */
function sentence(verb, names) {
  const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '';
  return names.length ? ` ${verb} ${names.slice(0, MOST_NAMED).join(', ')}${more}.` : '';
}

/** @param {import('./watch.js').Server} server */
async function showTools({ name, tools, warnings }) {
  const [isReload, before] = [hasTools, new Set(toolNames())];
  hasTools = true;
  byId('server').textContent = name;
  document.title = `${name} · tenon workbench`;
  showBanner('warnings', warnings.join('\n\n'));
  if (!chosenName() && tools.length) history.replaceState(null, '', `#${tools[0].name}`);
  setRows(tools);
  const now = new Set(toolNames());
  const added = [...now].filter((tool) => !before.has(tool));
  const removed = [...before].filter((tool) => !now.has(tool));
  const changed = (await openTool(added)) ? [chosenName()] : [];
  const news = sentence('Added', added) + sentence('Removed', removed) + sentence('Changed', changed);
  if (hasTools) announce(isReload ? `Reloaded at ${new Date().toLocaleTimeString()}.${news}` : '');
}

function connect() {
  declineQuestions();
  clearPage('Loading…');
  watch({
    onState(state) {
      const now = JSON.stringify([state.caller, headerLines()]);
      if (now !== caller) {
        caller = now;
        forgetCalls();
        // Input outlasts a change of headers, since a refusal of that input is what asks for one.
        keepDraftsOf(state.caller);
      }
      showBanner('diagnostic', state.diagnostic);
    },
    onTools: showTools,
    onLockedOut(reason) {
      clearPage(`${reason} Enter one under "Token and headers".`);
      askForAccess(reason);
    },
    onTrouble: (error) => announce(`Not connected to the server (${messageOf(error)}). Trying again…`),
  });
}

onAccessChange(connect);
addEventListener('hashchange', async () => {
  if (!hasTools) return;
  const focused = document.activeElement;
  await openTool();
  if (focused === document.activeElement) byId('editor').focus({ preventScroll: true });
  if (byId('editor').getBoundingClientRect().top < 0) byId('editor').scrollIntoView();
});
addEventListener('beforeunload', (event) => openCalls().length && event.preventDefault());
addEventListener('keydown', (event) => {
  const isTyping = event.target instanceof HTMLElement && event.target.matches('input, textarea, select');
  if (event.key !== '/' || isTyping || document.querySelector('dialog[open]')) return;
  event.preventDefault();
  byId('search').focus();
});
connect();
