import { useRef } from "preact/hooks";
import { get, post, randomId, remove } from "../api/http";
import { t } from "../i18n";
import type { OpenSession } from "../model/session";
import { navigate, route } from "../state/route";
import { useAction } from "../ui/action";
import { Button, IconButton } from "../ui/button";
import { lazy } from "../ui/lazy";
import { Link } from "../ui/link";
import { Await } from "../ui/load";
import { usePoll } from "./poll";
import type { Terminal, TerminalList } from "./types";

const Pane = lazy(async () => (await import("./pane")).Pane);

/** A terminal opens only by a button, so that neither a link nor a reload starts a shell. */
export function Terminals({ session }: { session: OpenSession }) {
  const path = session.path("terminals");
  const list = usePoll((signal) => get<TerminalList>(path, {}, signal), [path]);
  const terminals = list.value?.terminals ?? [];
  const at = (terminal?: string) => ({ session: session.id, view: "terminal", terminal });
  // Once shown, a terminal stays when it ends, so that no key lands in the next one.
  const first = useRef<string>(undefined);
  first.current ??= terminals[0]?.id;
  const shown = route.value.terminal ?? first.current;

  const [busy, run] = useAction();
  const open = () =>
    run(async () => {
      navigate(at((await post<Terminal>(path, { cols: 80, rows: 24 }, randomId())).id));
      list.reload();
    });
  const end = () => run(() => remove(`${path}/${shown}`).finally(list.reload));
  const archived = session.status.value === "archived";

  if (!shown) {
    return (
      <Await loaded={list}>
        {() => (
          <div class="placeholder no-terminal">
            <p>{t("Your own shell in this folder. It runs with your rights, outside the sandbox.")}</p>
            <Button kind="primary" icon="prompt" disabled={busy || archived} onClick={open}>
              {t("Open a terminal")}
            </Button>
          </div>
        )}
      </Await>
    );
  }
  return (
    <>
      <div class="workspace-bar">
        <nav class="tabs" aria-label={t("Terminals")}>
          {terminals.map(({ id, shell }, i) => (
            <Link key={id} to={at(id)} current={id === shown}>{`${shell} ${i + 1}`}</Link>
          ))}
        </nav>
        <IconButton icon="plus" label={t("Open a terminal")} disabled={busy || archived} onClick={open} />
        <Button kind="quiet" disabled={busy || !terminals.some(({ id }) => id === shown)} onClick={end}>
          {t("End")}
        </Button>
      </div>
      <Pane key={shown} path={`${path}/${encodeURIComponent(shown)}`} />
    </>
  );
}
