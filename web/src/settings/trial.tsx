import { useState } from "preact/hooks";
import { post } from "../api/http";
import type { GateVerdict, Mode, Settings } from "../api/types";
import { fromServer, type Phrase, t } from "../i18n";
import { rest } from "../lib/rest";
import { Line } from "../ui/fields";
import { FolderButton } from "../ui/folder-button";
import { FolderPicker } from "../ui/folders";
import { useLoad } from "../ui/load";
import { Choice, modeNames, translated } from "./choice";
import { at } from "./node";

const outcomes: Record<GateVerdict["kind"], [name: Phrase, tone: string]> = {
  allow: ["Would run", "good"],
  defer: ["Would ask", "warn"],
  deny: ["Would be denied", "bad"],
};

const typingMs = 200;

/** Asks the gate again whenever the command, the mode, the folder or the settings change. */
export function Trial({ node, settings }: { node: string; settings: Settings }) {
  const [command, setCommand] = useState("");
  const [chosenMode, setMode] = useState<Mode>();
  const [chosenFolder, setFolder] = useState<string>();
  const [picking, setPicking] = useState(false);
  const mode = chosenMode ?? (settings.values.mode as Mode);
  const cwd = chosenFolder ?? settings.cwd;
  const question = JSON.stringify([command, mode, cwd]);
  const { value, error } = useLoad(
    async (signal) => {
      await rest(typingMs);
      if (signal.aborted || !command.trim()) return undefined;
      return { question, verdict: await post<GateVerdict>(at(node, "gate/check"), { command, mode, cwd }) };
    },
    [question, settings],
  );
  return (
    <div class="form">
      <Line label={t("A command to judge. Nothing is run.")} value={command} onChange={setCommand} />
      <Choice label={t("Mode")} value={mode} options={translated(modeNames)} onPick={setMode} />
      <div class="setting trial-folder">
        <span>{t("Folder")}</span>
        <FolderButton cwd={cwd} onClick={() => setPicking(true)} />
      </div>
      <div class="trial-verdict" role="status">
        {error && <p class="failure">{error}</p>}
        {value?.question === question && <Verdict verdict={value.verdict} asked={mode} />}
      </div>
      {picking && <FolderPicker node={node} start={cwd} onPick={setFolder} onClose={() => setPicking(false)} />}
    </div>
  );
}

function Verdict({ verdict, asked }: { verdict: GateVerdict; asked: Mode }) {
  const { kind, mode, reason, source, pattern, suggest = [], confined } = verdict;
  const [name, tone] = outcomes[kind];
  const byRule = ["allow", "high-consequence", "deny"].includes(source);
  return (
    <>
      <p>
        <span class={`tag ${tone}`}>{t(name)}</span> {fromServer(reason)}
      </p>
      <small>
        {mode !== asked && <p>{t("This folder limits the mode to {0}.", t(modeNames[mode]))}</p>}
        {pattern && <p>{t(byRule ? "Decided by the rule {0}" : "Decided by this part: {0}", pattern)}</p>}
        {kind !== "deny" && <p>{confined ? t("It would run in the sandbox.") : t("It would run with your rights.")}</p>}
        {suggest.length > 0 && <p class="verbatim">{t("To let it pass, allow {0}", suggest.join("\n"))}</p>}
      </small>
    </>
  );
}
