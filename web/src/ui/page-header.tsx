import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { t } from "../i18n";
import { drawerOpen } from "../state/route";
import { inboxCount } from "../state/server";
import { IconButton } from "./button";

interface Props {
  title: string;
  subtitle?: ComponentChildren;
  children?: ComponentChildren;
}

export function PageHeader({ title, subtitle, children }: Props) {
  const waiting = inboxCount.value;
  useEffect(() => {
    document.title = `${waiting ? `(${waiting}) ` : ""}${title} · pier`;
  }, [title, waiting]);
  return (
    <header class="page-header">
      <IconButton
        class={`icon-button open-drawer ${waiting ? "marked" : ""}`}
        icon="menu"
        label={t("Sessions")}
        aria-expanded={drawerOpen.value}
        onClick={() => {
          drawerOpen.value = true;
        }}
      />
      <div class="titles">
        <h1 class="clip" dir="auto">
          {title}
        </h1>
        {subtitle && <div class="subtitle">{subtitle}</div>}
      </div>
      {children}
    </header>
  );
}
