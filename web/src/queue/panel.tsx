import { useState } from "preact/hooks";
import type { Operation } from "../api/types";
import { t } from "../i18n";
import type { OpenSession } from "../model/session";
import { attempt } from "../state/notices";
import { IconButton } from "../ui/button";
import { focusComposer } from "../ui/focus";
import { press } from "../ui/keys";
import { lazy } from "../ui/lazy";
import { Menu, MenuItem } from "../ui/menu";
import { EditBar } from "./edit-bar";
import { Outline } from "./outline";
import { Standstill } from "./standstill";

const AddPlan = lazy(async () => (await import("./plan")).AddPlan);
const History = lazy(async () => (await import("./history")).History);

export function QueuePanel({ session }: { session: OpenSession }) {
  const { queue, edit } = session;
  const [modal, setModal] = useState<"plan" | "history">();
  const [folded, setFolded] = useState(false);
  const count = queue.rows.value.length;
  const paused = queue.view.value?.paused;
  const close = () => setModal(undefined);
  return (
    <section
      class={`queue ${count === 0 ? "empty" : ""} ${folded ? "folded" : ""}`}
      aria-label={t("Queue")}
      aria-busy={!queue.view.value}
      onKeyDown={(event) => !modal && edit.state.value && press(event, { Escape: () => attempt(edit.cancel()) })}
    >
      <header>
        <h2>
          {t("Queue")}{" "}
          <span class="count" data-pi-queue-count={count}>
            {count}
          </span>
        </h2>
        {count > 0 && (
          <IconButton
            class="icon-button fold-queue"
            icon="chevron"
            label={t("Show the rows")}
            aria-expanded={!folded}
            onClick={() => setFolded(!folded)}
          />
        )}
        {!paused && (
          <IconButton icon="pause" label={t("Pause the queue")} onClick={() => attempt(queue.do({ type: "pause" }))} />
        )}
        <IconButton icon="plus" label={t("Add a plan")} onClick={() => setModal("plan")} />
        <QueueMenu session={session} showHistory={() => setModal("history")} />
      </header>
      <Standstill session={session} />
      {count > 0 && session.busy.value && <p class="current-run status running">{t("The run in progress")}</p>}
      {count > 0 ? <Outline session={session} /> : <Introduction />}
      <EditBar session={session} />
      {modal === "plan" && <AddPlan queue={queue} onClose={close} />}
      {modal === "history" && <History queue={queue} onClose={close} />}
    </section>
  );
}

function Introduction() {
  return (
    <dl class="introduction">
      <dt>
        {t("Steer")} <kbd>Enter</kbd>
      </dt>
      <dd>{t("Joins the run in progress, before the model's next step.")}</dd>
      <dt>
        {t("Follow-up")} <kbd>Alt Enter</kbd>
      </dt>
      <dd>{t("Starts a new run once the one before has ended.")}</dd>
      <dt>
        {t("Command")} <kbd>/</kbd>
      </dt>
      <dd>{t("Runs in its turn, such as /verify, /compact or /sleep.")}</dd>
    </dl>
  );
}

function QueueMenu({ session, showHistory }: { session: OpenSession; showHistory(): void }) {
  const { queue } = session;
  const modes = queue.view.value?.modes;
  const run = (operation: Operation) => () => attempt(queue.do(operation));
  const together = (lane: "steer" | "followUp", label: string) => (
    <MenuItem
      label={label}
      chosen={modes?.[lane] === "all"}
      onPick={run({ type: "modes", [lane]: modes?.[lane] === "all" ? "one-at-a-time" : "all" })}
    />
  );
  return (
    <Menu label={t("Queue actions")}>
      <MenuItem
        label={t("Pause after the current tool")}
        disabled={!session.busy.value}
        onPick={run({ type: "graceful-pause" })}
      />
      <MenuItem
        label={t("Take the rows back")}
        keys="Esc"
        disabled={!session.retrieval.possible}
        onPick={() => {
          focusComposer();
          session.retrieval.run();
        }}
      />
      <MenuItem
        label={t("Join the messages into one")}
        disabled={queue.rows.value.length < 2}
        onPick={run({ type: "drain" })}
      />
      <MenuItem label={t("History")} onPick={showHistory} />
      <hr />
      {together("steer", t("Deliver steers together"))}
      {together("followUp", t("Deliver follow-ups together"))}
    </Menu>
  );
}
