import { useMemo } from "preact/hooks";
import { fromServer, t } from "../i18n";
import { stored } from "../lib/stored";
import { update } from "../model/actions";
import type { OpenSession } from "../model/session";
import { attempt } from "../state/notices";
import { Banner } from "../ui/banner";
import { Button, IconButton } from "../ui/button";
import { Steady } from "../ui/steady";

/** What a person should know of a session before walking away from it. */
export function Advice({ session }: { session: OpenSession }) {
  const dismissed = useMemo(() => stored<string[]>(`advice:${session.id}`, []), []);
  const info = session.info.value;
  if (!info || info.status === "archived") return null;
  const unknown = (info.unknownTools ?? []).filter((tool) => !dismissed.value.includes(`tool:${tool}`));
  const allow = () =>
    update(session.id, { grants: [...(info.grants ?? []), ...unknown.map((tool) => `tool(${tool})`)] });
  const dismiss = (...topics: string[]) => (
    <IconButton
      icon="close"
      label={t("Dismiss")}
      onClick={() => {
        dismissed.value = [...dismissed.value, ...topics];
      }}
    />
  );
  return (
    <>
      {info.error && session.queue.view.value?.pauseCause !== "error" && (
        <Banner tone="bad" title={t("pi stopped unexpectedly")} detail={fromServer(info.error)} />
      )}
      {info.warnings
        ?.filter((warning) => !dismissed.value.includes(warning))
        .map((warning) => (
          <Banner
            key={warning}
            tone="warn"
            title={t("Something is amiss")}
            detail={warning.split("; ").map(fromServer).join("; ")}
          >
            {dismiss(warning)}
          </Banner>
        ))}
      {info.skippedResources && !dismissed.value.includes("trust") && (
        <Banner
          title={t("This folder is not trusted")}
          detail={t("pi skipped its extensions, skills and settings. Trusting it lets them run code.")}
        >
          <Steady>
            <Button onClick={() => attempt(update(session.id, { trusted: true }))}>{t("Trust it")}</Button>
          </Steady>
          {dismiss("trust")}
        </Banner>
      )}
      {unknown.length > 0 && (
        <Banner title={t("These tools will ask before they run")} detail={unknown.join(", ")}>
          <Steady subject={unknown.join()}>
            <Button onClick={() => attempt(allow())}>{t("Allow for this session")}</Button>
          </Steady>
          {dismiss(...unknown.map((tool) => `tool:${tool}`))}
        </Banner>
      )}
      {Object.entries(session.widgets.value).map(
        ([key, text]) =>
          text && (
            <p key={key} class="widget verbatim">
              {text}
            </p>
          ),
      )}
    </>
  );
}
