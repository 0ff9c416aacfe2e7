export const hasTouch = () => matchMedia("(pointer: coarse)").matches;

export function focus(selector: string) {
  document.querySelector<HTMLElement>(selector)?.focus();
}

export const focusComposer = () => focus("[data-pier-composer]");

/**
 * For a control that is about to vanish, after which typing would fire the single-letter shortcuts.
 * On a touch screen it would only raise the keyboard.
 */
export function backToComposer() {
  if (!hasTouch()) focusComposer();
}
