import type { ComponentChildren } from "preact";
import { backToComposer } from "./focus";
import { Icon, type IconName } from "./icon";

interface BannerProps {
  tone?: "warn" | "bad";
  icon?: IconName;
  title: string;
  /** Why. */
  detail?: ComponentChildren;
  /** The next steps. */
  children?: ComponentChildren;
}

export function Banner({ tone, icon = "warning", title, detail, children }: BannerProps) {
  return (
    <div class={`banner ${tone ?? ""}`}>
      <Icon name={icon} />
      <div class="banner-text">
        <strong role="status">{title}</strong>
        {detail && <p tabIndex={0}>{detail}</p>}
      </div>
      <div class="actions" onClickCapture={backToComposer}>
        {children}
      </div>
    </div>
  );
}
