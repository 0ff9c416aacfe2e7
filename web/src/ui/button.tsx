import type { ComponentProps } from "preact";
import { Icon, type IconName } from "./icon";

type ButtonProps = ComponentProps<"button"> & { icon?: IconName; kind?: "primary" | "danger" | "quiet" };

export function Button({ icon, kind, children, ...rest }: ButtonProps) {
  return (
    <button type="button" class={`button ${kind ?? ""}`} {...rest}>
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

export function IconButton({ icon, label, ...rest }: ComponentProps<"button"> & { icon: IconName; label: string }) {
  return (
    <button type="button" class="icon-button" aria-label={label} title={label} {...rest}>
      <Icon name={icon} />
    </button>
  );
}

/** Stands where a list or a text is cut short. */
export const More = (props: ComponentProps<"button">) => <button type="button" class="more" {...props} />;
