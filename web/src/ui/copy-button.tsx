import { useState } from "preact/hooks";
import { t } from "../i18n";
import { attempt } from "../state/notices";
import { IconButton } from "./button";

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
