// The input, as a form made from the schema. It checks nothing: that is the server's to do.

/** @typedef {Record<string, any>} Input */

const DEEPEST_FIELDS = 3;
/** @type {{ rawJSON?: (text: string) => unknown, isRawJSON?: (value: unknown) => boolean }} */
const exactJson = /** @type {any} */ (JSON);

/**
 * Keeps each number's digits, which a double would lose past 2^53.
 * @param {string} text
 * @returns {any}
 */
function parseExactly(text) {
  /** @type {(key: string, value: unknown, context?: { source: string }) => unknown} */
  const revive = (_, value, context) =>
    typeof value === 'number' && context ? (exactJson.rawJSON?.(context.source) ?? value) : value;
  return JSON.parse(text, revive);
}

/** @param {unknown} value */
function isObject(value) {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !exactJson.isRawJSON?.(value);
}

/** @param {Schema} schema */
function typeOf(schema) {
  return [schema.type ?? []]
    .flat()
    .filter((type) => type !== 'null')
    .join(' or ');
}

/**
 * Text that is not of the field's type stays text, so that the server says what is wrong with it.
 * @param {string} text
 * @param {Schema} schema
 */
function valueOf(text, schema) {
  if (text === '') return undefined;
  try {
    return typeOf(schema) === 'string' && !schema.enum ? text : parseExactly(text);
  } catch {
    return text;
  }
}

/**
 * @param {Input} parent
 * @param {string[]} path
 * @param {unknown} value
 */
function setAt(parent, [key, ...rest], value) {
  if (rest.length) {
    const inner = Object.hasOwn(parent, key) && isObject(parent[key]) ? parent[key] : {};
    setAt(inner, rest, value);
    value = Object.keys(inner).length ? inner : undefined;
  }
  // Defined and not assigned, since an input may be called `__proto__`.
  if (value === undefined) delete parent[key];
  else Object.defineProperty(parent, key, { value, enumerable: true, configurable: true, writable: true });
}

/**
 * @param {Schema} schema
 * @param {unknown} value
 */
function makeControl(schema, value) {
  const type = typeOf(schema);
  const isText = type === 'string' && !schema.enum && typeof value === 'string';
  const text = value === undefined ? '' : isText ? value : JSON.stringify(value);
  const choices = schema.enum ?? (type === 'boolean' ? [true, false] : undefined);
  const options = choices?.map((choice) => new Option(String(choice), JSON.stringify(choice)));
  if (options && text && !options.some((option) => option.value === text)) options.push(new Option(text, text));
  const isLong = !['string', 'integer', 'number'].includes(type) || text.includes('\n');
  const control = options
    ? make('select', {}, new Option('', ''), ...options)
    : isLong
      ? make('textarea', {
          spellcheck: 'false',
          placeholder: type === 'array' ? '[ … ]' : type === 'object' ? '{ … }' : 'JSON, or text',
        })
      : make('input', { type: 'text', autocomplete: 'off', spellcheck: 'false' });
  control.value = text;
  return control;
}

/**
 * @param {Schema} schema
 * @param {boolean} isRequired
 */
function factsOf(schema, isRequired) {
  const { minimum, maximum } = schema;
  const bounds = [minimum === undefined ? '' : `from ${minimum}`, maximum === undefined ? '' : `up to ${maximum}`]
    .join(' ')
    .trim();
  const type = typeOf(schema) === 'array' && schema.items?.type ? `array of ${typeOf(schema.items)}` : typeOf(schema);
  return [type, bounds, isRequired ? 'required' : ''].filter(Boolean).join(' · ');
}

/**
 * @param {Schema} schema
 * @param {string[]} parents
 * @param {Input | undefined} given
 * @param {(path: string[], value: unknown) => void} onEdit
 * @returns {HTMLElement[]}
 */
function makeFields(schema, parents, given, onEdit) {
  return Object.entries(schema.properties ?? {}).map(([key, inner]) => {
    const path = [...parents, key];
    const id = `field-${encodeURIComponent(path.join('/'))}`;
    const value = isObject(given) && given && Object.hasOwn(given, key) ? given[key] : undefined;
    const title = [key, make('small', {}, factsOf(inner, schema.required?.includes(key) ?? false))];
    const problem = make('p', { class: 'problem', id: `${id}-problem` });
    const help = inner.description ? [make('small', { id: `${id}-help` }, ...prose(inner.description))] : [];
    const attributes = { class: 'field', 'data-input': path.join('.') };
    if (Object.keys(inner.properties ?? {}).length && path.length < DEEPEST_FIELDS) {
      return make(
        'fieldset',
        attributes,
        make('legend', {}, ...title),
        problem,
        ...makeFields(inner, path, value, onEdit),
      );
    }
    const control = makeControl(inner, value);
    Object.assign(control, { id, name: path.join('.') });
    control.setAttribute('aria-describedby', `${id}-problem ${id}-help`);
    control.addEventListener('input', () => onEdit(path, valueOf(control.value, inner)));
    return make('div', attributes, make('label', { for: id }, ...title), control, problem, ...help);
  });
}

/**
 * Shows each problem at the innermost field that it is about, and the rest below the input.
 * @param {Problem[]} problems
 */
function showProblems(problems) {
  const fields = /** @type {HTMLElement[]} */ ([...byId('fields').querySelectorAll('.field')]);
  const unplaced = new Set(problems);
  for (const field of fields.reverse()) {
    const name = field.dataset.input ?? '';
    const isHere = (/** @type {Problem} */ { input }) =>
      input === name || input.startsWith(`${name}.`) || input.startsWith(`${name}[`);
    const own = byId('fields').hidden ? [] : [...unplaced].filter(isHere);
    own.forEach((problem) => unplaced.delete(problem));
    const text = own.map(({ input, message }) => (input === name ? message : `${input}: ${message}`)).join(' · ');
    field.querySelector(':scope > .problem')?.replaceChildren(...prose(text));
    field.querySelector(':scope > [name]')?.setAttribute('aria-invalid', String(own.length > 0));
  }
  byId('problems').replaceChildren(
    ...[...unplaced].map(({ input, message }) => make('li', {}, input ? `${input}: ${message}` : message)),
  );
}
