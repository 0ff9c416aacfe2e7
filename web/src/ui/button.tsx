import type { ComponentChildren, ComponentProps } from "preact";
import { useRef, useState } from "preact/hooks";
import { t } from "../i18n";
import { attempt } from "../state/notices";
import { href, navigate, type Route } from "../state/route";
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

interface FileButtonProps {
  icon: IconName;
  label: string;
  /** Shows the label beside the icon. */
  worded?: boolean;
  accept?: string;
  capture?: "environment";
  multiple?: boolean;
  onPick(files: File[]): unknown;
}

export function FileButton({ icon, label, worded, onPick, ...rest }: FileButtonProps) {
  const input = useRef<HTMLInputElement>(null);
  const open = () => input.current?.click();
  return (
    <>
      {worded ? (
        <Button icon={icon} onClick={open}>
          {label}
        </Button>
      ) : (
        <IconButton icon={icon} label={label} onClick={open} />
      )}
      <input
        ref={input}
        type="file"
        hidden
        {...rest}
        onChange={({ currentTarget }) => {
          onPick([...(currentTarget.files ?? [])]);
          currentTarget.value = ""; // so that the same file can be picked again
        }}
      />
    </>
  );
}

/** Over plain HTTP, as on a VPN, there is no clipboard API and only the old command works. */
async function copy(text: string) {
  if (isSecureContext) return navigator.clipboard.writeText(text);
  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill, { once: true });
  document.execCommand("copy");
}

export function CopyButton({ text }: { text: string }) {
  const [copied, setCopied] = useState(false);
  async function onClick() {
    setCopied(await attempt(copy(text)));
    setTimeout(setCopied, 1500, false);
  }
  return <IconButton icon={copied ? "check" : "copy"} label={copied ? t("Copied") : t("Copy")} onClick={onClick} />;
}

interface LinkProps {
  to: Route;
  class?: string;
  current?: boolean;
  children: ComponentChildren;
}

/** A real link, so that it also opens in a new tab. */
export function Link({ to, current, ...rest }: LinkProps) {
  function onClick(event: MouseEvent) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    navigate(to);
  }
  return <a href={href(to)} aria-current={current ? "page" : undefined} onClick={onClick} {...rest} />;
}
