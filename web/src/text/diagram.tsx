import { useState } from "preact/hooks";
import { t } from "../i18n";
import { colour, dark } from "../state/dark";
import { Button } from "../ui/button";
import { useLoad } from "../ui/load";
import { Code } from "./code";
import { pictureOf } from "./diagrams";
import "../styles/diagram.css";

/** A Mermaid block as a picture. Until that is ready, and if there is none, it is the code. */
export function Diagram({ source }: { source: string }) {
  const { value: picture } = useLoad(() => {
    const colours = { bg: colour("page"), fg: colour("text"), muted: colour("muted"), accent: colour("accent") };
    return pictureOf({ source, colours });
  }, [source, dark.value]);
  const [broken, setBroken] = useState<string>();
  const [whole, setWhole] = useState(false);
  const [withSource, setWithSource] = useState(false);
  if (!picture || picture === broken) return <Code text={source} />;
  return (
    <div class="diagram">
      <div class={`drawing ${whole ? "actual-size" : ""}`} tabIndex={0}>
        <img src={picture} alt={t("Diagram")} onError={() => setBroken(picture)} />
      </div>
      <div class="actions">
        <Button kind="quiet" aria-pressed={whole} onClick={() => setWhole(!whole)}>
          {t("Actual size")}
        </Button>
        <Button kind="quiet" aria-pressed={withSource} onClick={() => setWithSource(!withSource)}>
          {t("Source")}
        </Button>
      </div>
      {withSource && <Code text={source} />}
    </div>
  );
}
