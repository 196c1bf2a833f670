// The keyboard in the form: Tab goes from box to box, Alt+↑ to a menu, and the focus stays in view.

import { byId } from '../common/dom.js';

const fields = byId('fields');
const bar = byId('sending');

/**
 * The first of these that is on the page takes the focus. For a field, that is its first box.
 * @param {string[]} ids
 */
export function focusFirst(ids) {
  const found = ids.map((id) => document.getElementById(id)).find(Boolean);
  const target = found?.matches('.field') ? (found.querySelector('.key, [name]') ?? found.querySelector('.add')) : found;
  if (target instanceof HTMLElement) target.focus();
}

/** The style keeps a margin as high as the bar that holds Send. */
function keepFocusInView() {
  if (fields.contains(document.activeElement)) document.activeElement?.scrollIntoView({ block: 'nearest' });
}

new ResizeObserver(() => {
  fields.style.setProperty('--bar-height', `${bar.offsetHeight}px`);
  keepFocusInView();
}).observe(bar);

// After a press of the mouse, a scroll would move the control from under the pointer.
fields.addEventListener('focusin', () => fields.querySelector(':active') || keepFocusInView());

fields.addEventListener('keydown', (event) => {
  if (!event.altKey || event.key !== 'ArrowUp' || !(event.target instanceof HTMLElement)) return;
  event.preventDefault();
  const own = event.target.closest('.field');
  const field = event.target.matches('.chooser') ? own?.parentElement?.closest('.field') : own;
  /** @type {HTMLElement | null | undefined} */ (field?.querySelector('.chooser'))?.focus();
});
