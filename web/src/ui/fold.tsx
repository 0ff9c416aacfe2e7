import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "./icon";

interface FoldProps {
  class: string;
  summary: ComponentChildren;
  /** Holds until the reader opens or closes it. */
  open?: boolean;
  /** With one, the reader's choice outlasts the view. No other fold may have it. */
  name?: string;
  /** Rendered only while open. */
  children: ComponentChildren;
}

const choices = new Map<string, boolean>();

export function Fold({ name, ...props }: FoldProps) {
  const [chosen, choose] = useState(name ? choices.get(name) : undefined);
  const open = chosen ?? props.open ?? false;
  function toggle() {
    if (name) choices.set(name, !open);
    choose(!open);
  }
  return (
    <div class={`fold ${props.class}`}>
      <button type="button" class="summary" aria-expanded={open} onClick={toggle}>
        {props.summary}
        <Icon name="chevron" />
      </button>
      {open && <div class="unfolded">{props.children}</div>}
    </div>
  );
}
