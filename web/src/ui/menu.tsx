import type { ComponentChildren, TargetedToggleEvent } from "preact";
import { useId, useRef, useState } from "preact/hooks";
import { Icon } from "./icon";
import { press } from "./keys";

interface MenuProps {
  label: string;
  /** What the button shows. Without it, three dots. */
  face?: string;
  tabIndex?: number;
  /** Rendered only while the menu is open. */
  children: ComponentChildren;
}

const margin = 8;
const width = 288;
/** With this much room below its button, a menu opens downward. */
const roomWanted = 300;

/**
 * The browser's popover gives closing on Esc and on a click elsewhere.
 * It is placed by script, because iPhones before iOS 26 have no anchor positioning.
 */
export function Menu({ label, face, tabIndex, children }: MenuProps) {
  const id = useId();
  const button = useRef<HTMLButtonElement>(null);
  const list = useRef<HTMLDivElement>(null);
  const [open, setOpen] = useState(false);

  function onBeforeToggle({ newState, currentTarget }: TargetedToggleEvent<HTMLDivElement>) {
    setOpen(newState === "open");
    const anchor = button.current?.getBoundingClientRect();
    if (!anchor) return;
    const upward = innerHeight - anchor.bottom < Math.min(anchor.top, roomWanted);
    Object.assign(currentTarget.style, {
      left: `${Math.max(margin, Math.min(face ? anchor.left : anchor.right - width, innerWidth - width - margin))}px`,
      top: upward ? "auto" : `${anchor.bottom + 4}px`,
      bottom: upward ? `${innerHeight - anchor.top + 4}px` : "auto",
      width: `${width}px`,
      maxHeight: `${(upward ? anchor.top : innerHeight - anchor.bottom) - 2 * margin}px`,
    });
  }

  function step(by: number) {
    const items = [...(list.current?.querySelectorAll<HTMLElement>("button:enabled, a, input") ?? [])];
    const at = items.indexOf(document.activeElement as HTMLElement);
    items.at(at < 0 ? Math.min(by, 0) : (at + by) % items.length)?.focus();
  }
  function onKeyDown(event: KeyboardEvent) {
    if (!open) return;
    press(event, { ArrowDown: () => step(1), ArrowUp: () => step(-1), Escape: () => list.current?.hidePopover() });
  }

  return (
    <>
      <button
        type="button"
        ref={button}
        class={face ? "picker" : "icon-button"}
        title={label}
        tabIndex={tabIndex}
        aria-label={face ? undefined : label}
        popovertarget={id}
        onKeyDown={onKeyDown}
      >
        {face && face !== label && <span class="unseen">{label} </span>}
        {face && <span class="clip">{face}</span>}
        <Icon name={face ? "chevron" : "more"} />
      </button>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: it only moves focus among its buttons */}
      <div id={id} ref={list} class="menu" popover="auto" onBeforeToggle={onBeforeToggle} onKeyDown={onKeyDown}>
        {open && children}
      </div>
    </>
  );
}

const closeMenu = ({ currentTarget }: { currentTarget: HTMLElement }) =>
  currentTarget.closest<HTMLElement>("[popover]")?.hidePopover();

/** An item that downloads a file. */
export function MenuLink({ label, href }: { label: string; href: string }) {
  return (
    <a class="menu-item" href={href} download onClick={closeMenu}>
      {label}
    </a>
  );
}

interface ItemProps {
  label: string;
  hint?: string;
  keys?: string;
  chosen?: boolean;
  disabled?: boolean;
  onPick(): unknown;
}

export function MenuItem({ label, hint, keys, chosen, disabled, onPick }: ItemProps) {
  return (
    <button
      type="button"
      class="menu-item"
      aria-pressed={chosen}
      disabled={disabled}
      onClick={(event) => {
        closeMenu(event);
        onPick();
      }}
    >
      <span>
        {label}
        {hint && <small>{hint}</small>}
      </span>
      {keys && <kbd>{keys}</kbd>}
      {chosen && <Icon name="check" />}
    </button>
  );
}
