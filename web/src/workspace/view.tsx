import { t } from "../i18n";
import type { OpenSession } from "../model/session";
import { route } from "../state/route";
import { Link } from "../ui/link";
import { Files } from "./files";
import { Jobs } from "./jobs";
import { Terminals } from "./terminals";
import "../styles/workspace.css";

const parts = [
  { view: "files", label: "Files", Part: Files },
  { view: "terminal", label: "Terminal", Part: Terminals },
  { view: "jobs", label: "Jobs", Part: Jobs },
] as const;

/** The session's folder, and what runs there. */
export function Workspace({ session }: { session: OpenSession }) {
  const { Part } = parts.find(({ view }) => view === route.value.view) ?? parts[0];
  return (
    <div class="workspace">
      <nav class="tabs" aria-label={t("Workspace")}>
        {parts.map(({ view, label }) => (
          <Link key={view} to={{ session: session.id, view }} current={view === route.value.view}>
            {t(label)}
          </Link>
        ))}
      </nav>
      <Part session={session} />
    </div>
  );
}
