import { applyLanguage, language, type Phrase, t } from "../i18n";
import { attempt } from "../state/notices";
import { info } from "../state/server";
import { theme } from "../state/theme";
import { PageHeader } from "../ui/page-header";
import { Devices } from "./devices";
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

interface ChoiceProps<T> {
  label: string;
  value: T;
  options: [value: T, label: string][];
  onPick(value: T): void;
}

function Choice<T extends string>({ label, value, options, onPick }: ChoiceProps<T>) {
  return (
    <div class="setting">
      <span>{label}</span>
      <fieldset class="tabs" aria-label={label}>
        {options.map(([option, name]) => (
          <button key={option} type="button" aria-pressed={option === value} onClick={() => onPick(option)}>
            {name}
          </button>
        ))}
      </fieldset>
    </div>
  );
}

export function Settings() {
  return (
    <>
      <PageHeader title={t("Settings")} />
      <div class="scroller settings">
        <div class="column sections">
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
        </div>
      </div>
    </>
  );
}
