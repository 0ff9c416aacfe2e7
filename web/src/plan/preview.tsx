import { post } from "../api/http";
import type { Plan, PlanPreview } from "../api/types";
import { fromServer, t } from "../i18n";
import { rest } from "../lib/rest";
import { More } from "../ui/button";
import { Fold } from "../ui/fold";
import { Await, useLoad } from "../ui/load";
import { usePortion } from "../ui/portion";

const typingMs = 250;
const rowsAtOnce = 100;

export const preview = (plan: Plan) => post<PlanPreview>("plans/preview", plan);

export function Preview({ plan, version }: { plan: Plan; version: unknown[] }) {
  const loaded = useLoad(async (signal) => {
    await rest(typingMs);
    signal.throwIfAborted();
    return preview(plan);
  }, version);
  return (
    <section class="preview" aria-label={t("Preview")}>
      <Await loaded={loaded}>
        {({ rule, rows, skipped }) => (
          <>
            <p role="status">
              <b>{t("{0} row|rows", rows.length)}</b> <small>{t("Split by: {0}", fromServer(rule))}</small>
            </p>
            <Rows rows={rows} />
            {!!skipped?.length && (
              <Fold class="skipped" summary={t("{0} ticked item|items left out.", skipped.length)}>
                <Rows rows={skipped.map((text) => ({ text }))} />
              </Fold>
            )}
          </>
        )}
      </Await>
    </section>
  );
}

function Rows({ rows }: Pick<PlanPreview, "rows">) {
  const { shown, left, more } = usePortion(rows, rowsAtOnce);
  if (rows.length === 0) return null;
  return (
    <div class="named" tabIndex={0}>
      <ol>
        {shown.map(({ lane, text }, i) => (
          <li key={i} class={lane === "steer" ? "indented" : ""} dir="auto">
            {text.startsWith("/") ? <code>{text}</code> : text.includes("\n") ? <Long text={text} /> : text}
          </li>
        ))}
      </ol>
      {left > 0 && <More onClick={more}>{t("{0} more row|rows", left)}</More>}
    </div>
  );
}

function Long({ text }: { text: string }) {
  const end = text.indexOf("\n");
  return (
    <Fold class="long" summary={<span class="clip">{text.slice(0, end)}</span>}>
      <p class="verbatim">{text.slice(end).trim()}</p>
    </Fold>
  );
}
