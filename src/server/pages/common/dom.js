// Everything on a page is made here, from text nodes, so no text can become markup.

const NEWS_LIFETIME = 15_000;

let fading = 0;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, attributes = {}, ...children) {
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
export function byId(id) {
  return /** @type {T} */ (document.getElementById(id));
}

/**
 * Text with what stands between backticks set as code.
 * @param {string} text
 */
export function prose(text) {
  return text.split(/`([^`\n]+)`/).map((piece, index) => (index % 2 ? make('code', {}, piece) : piece));
}

/**
 * News fades, so that none outlasts its cause.
 * @param {string} text
 */
export function announce(text) {
  byId('status').textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => byId('status').replaceChildren(), NEWS_LIFETIME);
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * @param {string} text
 * @param {() => void} onClick
 * @param {Record<string, string>} attributes
 */
export function makeButton(text, onClick, attributes = {}) {
  const button = make('button', { type: 'button', ...attributes }, text);
  button.addEventListener('click', onClick);
  return button;
}

/**
 * @param {'good' | 'bad' | 'open' | 'quiet'} mood
 * @param {string} text
 */
export function makeBadge(mood, text) {
  return make('span', { class: `badge ${mood}` }, text);
}

/**
 * Nothing, if there are no rows.
 * @param {string} title
 * @param {(Node | string)[][]} rows
 */
export function makeTable(title, rows) {
  const drawn = rows.map((cells) => make('tr', {}, ...cells.map((cell) => make('td', {}, cell))));
  return rows.length ? [make('div', {}, make('h4', {}, title), make('table', {}, ...drawn))] : [];
}
