import { applyLanguage, language, type Phrase, t } from "../i18n";
import { attempt } from "../state/notices";
import { route } from "../state/route";
import { info } from "../state/server";
import { theme } from "../state/theme";
import { Link } from "../ui/link";
import { PageHeader } from "../ui/page-header";
import { Choice } from "./choice";
import { Devices } from "./devices";
import { SettingsFile } from "./file";
import { OnNode } from "./node";
import { Providers } from "./providers";
import { Push } from "./push";

const shortcuts: [keys: string, meaning: Phrase][] = [
  ["Enter", "Send, or steer while pi works"],
  ["Alt Enter", "Queue a follow-up"],
  ["Shift Enter", "New line"],
  ["Esc, Alt ↑", "Take the rows back"],
  ["↑, ↓", "Earlier messages"],
  ["Ctrl .", "Stop"],
  ["Ctrl J", "Go to the queue"],
  ["Ctrl K", "Search sessions"],
  ["C", "Go to the composer"],
  ["N", "New session"],
  ["I", "Inbox"],
  ["R", "Review"],
  ["J, K", "Next or previous session"],
];

const parts: [view: string, name: Phrase][] = [
  ["settings", "General"],
  ["providers", "Providers"],
  ["rules", "Rules and defaults"],
];

export function Settings() {
  const { view } = route.value;
  return (
    <>
      <PageHeader title={t("Settings")} />
      <div class="scroller settings">
        <div class="column sections">
          <nav class="tabs settings-parts" aria-label={t("Settings")}>
            {parts.map(([part, name]) => (
              <Link key={part} to={{ view: part }} current={part === view}>
                {t(name)}
              </Link>
            ))}
          </nav>
          {view === "settings" && <General />}
          {view === "providers" && (
            <OnNode note={t("Each node has its own logins. Log in on every node that may run your sessions.")}>
              {(node) => <Providers node={node} />}
            </OnNode>
          )}
          {view === "rules" && (
            <OnNode
              note={t(
                "Each node has its own settings, and a session follows those of the node that runs it. Change them on every node.",
              )}
            >
              {(node) => <SettingsFile node={node} />}
            </OnNode>
          )}
        </div>
      </div>
    </>
  );
}

function General() {
  return (
    <>
      <h2>{t("Appearance")}</h2>
      <Choice
        label={t("Theme")}
        value={theme.value}
        options={[
          ["system", t("System")],
          ["light", t("Light")],
          ["dark", t("Dark")],
        ]}
        onPick={(name) => {
          theme.value = name;
        }}
      />
      <Choice
        label={t("Language")}
        value={language.value}
        options={[
          ["en", "English"],
          ["zh", "中文"],
        ]}
        onPick={(name) => {
          language.value = name;
          attempt(applyLanguage(name));
        }}
      />
      <h2>{t("Notifications")}</h2>
      <Push />
      <h2>{t("Devices")}</h2>
      <Devices />
      <h2>{t("Keys")}</h2>
      <dl class="shortcuts" tabIndex={0}>
        {shortcuts.map(([keys, meaning]) => (
          <div key={keys}>
            <dt>{t(meaning)}</dt>
            <dd>
              {keys.split(", ").map((chord) => (
                <kbd key={chord}>{chord}</kbd>
              ))}
            </dd>
          </div>
        ))}
      </dl>
      <p class="quiet-text">pier {info.value?.version}</p>
    </>
  );
}
