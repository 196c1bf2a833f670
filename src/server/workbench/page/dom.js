// Everything on the page is made here, from text nodes, so no text can become markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @returns {T}
 */
function byId(id) {
  return /** @type {T} */ (document.getElementById(id));
}

/**
 * Text with what stands between backticks set as code.
 * @param {string} text
 */
function prose(text) {
  return text.split(/`([^`\n]+)`/).map((piece, index) => (index % 2 ? make('code', {}, piece) : piece));
}

/** @param {string} text */
function announce(text) {
  byId('status').textContent = text;
}

/**
 * Shows a dialog, and resolves to the value of the button that closed it.
 * @param {string} id
 * @returns {Promise<string>}
 */
function ask(id) {
  const dialog = /** @type {HTMLDialogElement} */ (byId(id));
  dialog.returnValue = '';
  if (!dialog.open) dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener('close', () => resolve(dialog.returnValue), { once: true }));
}

/** @param {unknown} error */
function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
