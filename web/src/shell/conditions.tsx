import { offline, reconnect } from "../api/link";
import { fromServer, t } from "../i18n";
import { info } from "../state/server";
import { Banner } from "../ui/banner";
import { Button } from "../ui/button";
import { Link } from "../ui/link";

/** What is amiss with the server or the link to it, whichever page is open. */
export function Conditions() {
  const { setup, noModel, configError } = info.value ?? {};
  return (
    <div class="conditions">
      {offline.value && (
        <Banner tone="warn" title={t("Connection lost. Reconnecting…")}>
          <Button onClick={reconnect}>{t("Try again")}</Button>
        </Banner>
      )}
      {setup && !offline.value && <Banner icon="clock" title={t("pi is not ready")} detail={fromServer(setup)} />}
      {noModel && (
        <Banner
          tone="warn"
          title={t("pi has no model")}
          detail={t("Log in with a subscription or an API key. “pier demo” needs neither.")}
        >
          <Link to={{ view: "providers" }}>{t("Log in to a provider")}</Link>
        </Banner>
      )}
      {configError && (
        <Banner tone="bad" title={t("The settings file has an error")} detail={fromServer(configError)} />
      )}
    </div>
  );
}
