import { useEffect, useMemo, useState } from "preact/hooks";
import { get, patch } from "../api/http";
import type { Settings, SettingsPatch } from "../api/types";
import { t } from "../i18n";
import { serial } from "../lib/serial";
import { shortPath } from "../state/names";
import { Banner } from "../ui/banner";
import { Await, useLoad } from "../ui/load";
import { at } from "./node";
import { Rules } from "./rules";
import { Trial } from "./trial";
import { Values } from "./values";

export interface FileProps {
  node: string;
  settings: Settings;
  change(edit: SettingsPatch): Promise<unknown>;
}

/** The settings file of one node. */
export function SettingsFile({ node }: { node: string }) {
  const [settings, setSettings] = useState<Settings>();
  // One request at a time, so that no older reply replaces a newer one.
  const inTurn = useMemo(serial, []);
  const read = () => inTurn(() => get<Settings>(at(node, "settings")).then(setSettings));
  const first = useLoad(read, []);
  useEffect(() => {
    addEventListener("focus", first.reload);
    return () => removeEventListener("focus", first.reload);
  }, []);

  async function change(edit: SettingsPatch) {
    try {
      await inTurn(() => patch<Settings>(at(node, "settings"), edit).then(setSettings));
    } catch (error) {
      await read().catch(() => {}); // the first failure says more
      throw error;
    }
  }
  return (
    <Await loaded={{ ...first, value: settings }}>
      {(settings) => (
        <>
          <p class="quiet-text">
            {t("Changes are written to {0}, whose comments stay, and apply at once.", shortPath(settings.path))}
          </p>
          {settings.problem && (
            <Banner tone="bad" title={t("Mend the file before you change it here")} detail={settings.problem} />
          )}
          <h2>{t("Rules")}</h2>
          <Rules node={node} settings={settings} change={change} />
          <h2>{t("Try a command")}</h2>
          <Trial node={node} settings={settings} />
          <h2>{t("Defaults and waits")}</h2>
          <Values node={node} settings={settings} change={change} />
        </>
      )}
    </Await>
  );
}
