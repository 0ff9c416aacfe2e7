import { useMemo, useRef, useState } from "preact/hooks";
import { get, post, sessionPath } from "../api/http";
import type { Created, Defaults, NewSession } from "../api/types";
import { Composer } from "../composer/composer";
import { ModelPicker, ModePicker, ThinkingPicker } from "../composer/pickers";
import { t } from "../i18n";
import { stored } from "../lib/stored";
import { type Deliver, draftFor } from "../model/draft";
import { folderOffers } from "../model/offers";
import { limitsOf } from "../session/budget";
import { titleFrom } from "../state/names";
import { navigate } from "../state/route";
import { info, sessions } from "../state/server";
import { useAction } from "../ui/action";
import { Button } from "../ui/button";
import { Check } from "../ui/fields";
import { FolderButton } from "../ui/folder-button";
import { lazy } from "../ui/lazy";
import { Link } from "../ui/link";
import { useLoad } from "../ui/load";
import { PageHeader } from "../ui/page-header";

const BaseField = lazy(async () => (await import("./base-field")).BaseField);
const FolderPicker = lazy(async () => (await import("../ui/folders")).FolderPicker);
const StartPlan = lazy(async () => (await import("../plan/start")).StartPlan);

export function Home() {
  const cwd = info.value?.cwd;
  return (
    <>
      <PageHeader title={t("New session")} />
      <div class="scroller home">
        <div class="column">
          <h2>{t("What should pi work on?")}</h2>
          {info.value?.demo && <p>{t("This demo runs real pi and real tools, but its model follows a script.")}</p>}
          {cwd && <Start key={cwd} startedIn={cwd} />}
        </div>
      </div>
    </>
  );
}

function Start({ startedIn }: { startedIn: string }) {
  // Kept as the draft is, or a task would come back without the folder and the mode that it was written for.
  const choices = useMemo(() => stored<NewSession>(`start:${startedIn}`, { cwd: startedIn }), []);
  const choose = (change: Partial<NewSession>) => {
    choices.value = { ...choices.value, ...change };
  };
  const { cwd, mode, model, thinking, worktree, base } = choices.value;
  const [picking, setPicking] = useState(false);
  const [planning, setPlanning] = useState(false);
  const [busy, run] = useAction();
  const draft = draftFor("new");
  const offers = folderOffers(cwd, model);
  // These are shown and never sent, so the settings still decide. If they cannot be read, the first message says why.
  const defaults = useLoad((signal) => get<Defaults>("defaults", { cwd }, signal), [cwd]).value;
  const piReady = !info.value?.setup && !info.value?.noModel;
  const piDefaults = useLoad(() => (piReady ? offers.catalog() : undefined), [cwd, model, piReady]).value;
  /** What is sent or typed while the first message is on its way belongs to the same session. */
  const started = useRef<string>(undefined);
  /** A session whose first message failed serves the next try, or each would leave an empty one, and its worktree. */
  const unused = useRef<{ id: string; choices: NewSession }>(undefined);

  async function create(key?: string, message = "") {
    const [earlier, chosen] = [unused.current, choices.value];
    if (earlier?.choices === chosen && sessions.value.some(({ sessionId }) => sessionId === earlier.id))
      return earlier.id;
    // A worktree's branch is named after the title, before the message arrives.
    const tree = worktree ? { base: base?.trim(), title: titleFrom(message) } : { base: undefined };
    const { sessionId } = await post<Created>("sessions", { ...chosen, ...tree }, key);
    unused.current = { id: sessionId, choices: chosen };
    return sessionId;
  }

  function enter(session: string) {
    started.current = session;
    draft.moveTo(draftFor(session));
    choices.value = { cwd };
    navigate({ session });
  }

  const deliver: Deliver = async (via, prompt, key) => {
    const session = started.current ?? (await create(`${key}-session`, prompt.message));
    await post(sessionPath(session, via), prompt, key);
    if (!started.current) enter(session);
  };

  return (
    <>
      <div class="where">
        <FolderButton cwd={cwd} onClick={() => setPicking(true)} />
        <Check label={t("In a new git worktree")} value={worktree} onChange={(worktree) => choose({ worktree })} />
        {worktree && <BaseField cwd={cwd} base={base} onChange={(base) => choose({ base })} />}
      </div>
      <Composer draft={draft} deliver={deliver} offers={offers}>
        <ModePicker mode={mode ?? defaults?.mode} onPick={(mode) => choose({ mode })} />
        <ModelPicker
          offers={folderOffers(cwd)}
          chosen={model ?? piDefaults?.model}
          onPick={(model) => choose({ model, thinking: undefined })}
        />
        <ThinkingPicker
          offers={offers}
          chosen={thinking ?? piDefaults?.thinking}
          onPick={(thinking) => choose({ thinking })}
        />
        <Button kind="quiet" disabled={busy} onClick={() => run(async () => enter(await create()))}>
          {t("Start empty")}
        </Button>
      </Composer>
      <div class="where">
        <Button icon="file" onClick={() => setPlanning(true)}>
          {t("Run a plan…")}
        </Button>
        {defaults && (
          <Link class="quiet-text" to={{ view: "rules" }}>
            {defaults.budget ? t("Budget: {0}", limitsOf(defaults.budget)) : t("No budget")}
          </Link>
        )}
      </div>
      {planning && <StartPlan choices={choices.value} onStart={enter} onClose={() => setPlanning(false)} />}
      {picking && (
        <FolderPicker
          start={cwd}
          onPick={(cwd) => choose({ cwd, base: undefined })}
          onClose={() => setPicking(false)}
        />
      )}
    </>
  );
}
