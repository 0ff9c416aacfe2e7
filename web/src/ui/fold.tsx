import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "./icon";

interface FoldProps {
  class: string;
  summary: ComponentChildren;
  /** Holds until the reader opens or closes it. */
  open?: boolean;
  /** Rendered only while open. */
  children: ComponentChildren;
}

export function Fold(props: FoldProps) {
  const [chosen, choose] = useState<boolean>();
  const open = chosen ?? props.open ?? false;
  return (
    <div class={`fold ${props.class}`}>
      <button type="button" class="summary" aria-expanded={open} onClick={() => choose(!open)}>
        {props.summary}
        <Icon name="chevron" />
      </button>
      {open && <div class="unfolded">{props.children}</div>}
    </div>
  );
}
