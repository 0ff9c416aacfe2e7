import type { ComponentProps } from "preact";
import { useOneAtATime } from "./action";
import { Icon, type IconName } from "./icon";

type ButtonProps = ComponentProps<"button"> & { icon?: IconName; kind?: "primary" | "danger" | "quiet" };

/** If its onClick returns a promise, it takes no click until that has settled. */
function Pressable({ onClick, ...rest }: ComponentProps<"button">) {
  const [busy, once] = useOneAtATime();
  return (
    <button
      type="button"
      aria-disabled={busy || undefined}
      onClick={(event) => once(() => onClick?.(event))}
      {...rest}
    />
  );
}

export function Button({ icon, kind, children, ...rest }: ButtonProps) {
  return (
    <Pressable class={`button ${kind ?? ""}`} {...rest}>
      {icon && <Icon name={icon} />}
      {children}
    </Pressable>
  );
}

export function IconButton({ icon, label, ...rest }: ComponentProps<"button"> & { icon: IconName; label: string }) {
  return (
    <Pressable class="icon-button" aria-label={label} title={label} {...rest}>
      <Icon name={icon} />
    </Pressable>
  );
}

/** Stands where a list or a text is cut short. */
export const More = (props: ComponentProps<"button">) => <button type="button" class="more" {...props} />;
