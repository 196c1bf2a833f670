// Ties the parts together. The text in the JSON view is the input; the form edits that text.

/** @type {Tool | undefined} */
let tool;
/** What was typed for each tool. @type {Map<string, string>} */
const drafts = new Map();
const raw = /** @type {HTMLTextAreaElement} */ (byId('raw'));

function inputText() {
  return raw.value.trim() || '{}';
}

function inputChanged() {
  if (!tool) return;
  drafts.set(tool.name, raw.value);
  updatePreview(tool.name, inputText());
}

/** @returns {Input | undefined} */
function parsedInput() {
  try {
    const input = parseExactly(inputText());
    return isObject(input) ? input : undefined;
  } catch {
    return undefined;
  }
}

/** @param {boolean} wantsForm Input that is no JSON object stays in the JSON view, so it is not lost. */
function showInput(wantsForm) {
  const input = wantsForm ? parsedInput() : undefined;
  if (wantsForm && !input) announce('The form needs a JSON object.');
  byId('fields').hidden = !input;
  raw.hidden = Boolean(input);
  byId('show-form').ariaPressed = String(Boolean(input));
  byId('show-json').ariaPressed = String(!input);
  if (input && tool) {
    const fields = makeFields(tool.inputSchema, [], input, (path, value) => {
      setAt(input, path, value);
      raw.value = JSON.stringify(input, null, 2);
      inputChanged();
    });
    byId('fields').replaceChildren(
      ...(fields.length ? fields : [make('p', { class: 'hint' }, 'This tool names no inputs.')]),
    );
  }
  inputChanged();
}

async function openTool() {
  const name = chosenName();
  markChosen();
  /** @type {Tool | undefined} */
  const opened = name ? await requestJson(`ui/tools/${name}`) : undefined;
  if (name !== chosenName()) return;
  byId('bench').hidden = !opened;
  if (opened?.name !== tool?.name) clearResult('Nothing has been sent yet.');
  const isSame = JSON.stringify(opened) === JSON.stringify(tool);
  tool = opened;
  if (!tool || isSame) return inputChanged();
  byId('tool-name').textContent = tool.name;
  byId('tool-description').textContent = tool.description;
  raw.value = drafts.get(tool.name) ?? '{}';
  showInput(raw.hidden === true);
}

async function loadTools() {
  /** @type {{ name: string, tools: Row[] }} */
  const server = await requestJson('ui/tools');
  byId('server').textContent = server.name;
  document.title = `${server.name} · tenon workbench`;
  setRows(server.tools);
  await openTool();
}

/** @param {Event} event */
async function submit(event) {
  event.preventDefault();
  const button = /** @type {HTMLButtonElement} */ (byId('send'));
  const name = tool?.name;
  if (!name || button.ariaDisabled) return;
  button.ariaDisabled = 'true';
  clearResult('Sending…');
  const outcome = await send(name, inputText()).catch(messageOf);
  button.ariaDisabled = null;
  if (name !== tool?.name) return;
  if (typeof outcome === 'string') clearResult(outcome);
  else drawResult(outcome);
}

/** @param {unknown} error */
function report(error) {
  announce(messageOf(error));
}

async function stayCurrent() {
  for (;;) {
    let isFirst = true;
    await followReloads(({ diagnostic }) => {
      byId('diagnostic').hidden = diagnostic === null;
      byId('diagnostic-text').textContent = diagnostic;
      announce(isFirst || diagnostic ? '' : `Reloaded at ${new Date().toLocaleTimeString()}.`);
      isFirst = false;
      loadTools().catch(report);
    }).catch(() => {});
    announce('Not connected to the server. Trying again…');
    await new Promise((resolve) => setTimeout(resolve, 2000));
  }
}

byId('search').addEventListener('input', drawList);
byId('search').parentElement?.addEventListener('keydown', moveInList);
raw.addEventListener('input', inputChanged);
byId('input').addEventListener('submit', submit);
byId('show-form').addEventListener('click', () => showInput(true));
byId('show-json').addEventListener('click', () => showInput(false));
byId('copy-curl').addEventListener('click', () => copy(shownPreview?.curl, 'curl'));
byId('copy-call').addEventListener('click', () => copy(shownPreview?.command, 'tenon call'));
byId('edit-access').addEventListener('click', () => {
  byId('access-reason').textContent = '';
  ask('access').then(loadTools).catch(report);
});
// Enter in a field would send a write by accident.
byId('fields').addEventListener('keydown', (event) => {
  if (event.key === 'Enter' && !(event.target instanceof HTMLTextAreaElement)) event.preventDefault();
});
addEventListener('hashchange', () => openTool().catch(report));
addEventListener('keydown', (event) => {
  if (document.querySelector('dialog[open]')) return;
  const isTyping = event.target instanceof HTMLElement && event.target.matches('input, textarea, select');
  if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) submit(event);
  if (event.key === '/' && !isTyping) {
    event.preventDefault();
    byId('search').focus();
  }
});
stayCurrent();
