/**
 * Makes a double click on a button or a link count as one click. By its second half the action may be over, and
 * another control under the pointer: Redo in the place of Undo, or a dialog's confirmation.
 * Buttons that are meant to be pressed in quick succession, as keys are, stand within `data-repeatable`.
 */
export function dropRepeatedClicks() {
  let beganOnControl = false;
  function onClick(event: MouseEvent) {
    const target = event.target as Element;
    // The detail counts the clicks in a series. It is 0 for one that a key or a script makes.
    if (event.detail === 1) {
      beganOnControl = !!target.closest("a, button, [role=button]") && !target.closest("[data-repeatable]");
    } else if (event.detail > 1 && beganOnControl) {
      event.preventDefault();
      event.stopPropagation();
    }
  }
  addEventListener("click", onClick, { capture: true });
}
