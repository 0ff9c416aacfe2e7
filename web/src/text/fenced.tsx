import type { Tokens } from "marked";
import { onDemand } from "../ui/lazy";
import { Code } from "./code";

const diagrams = onDemand(() => import("./diagram"));

/** A block of code, or the diagram that it describes once its fence is closed. */
export function Fenced({ token: { lang, text, raw }, growing }: { token: Tokens.Code; growing?: boolean }) {
  const language = lang?.split(" ")[0];
  const Diagram = language === "mermaid" && /\n *(```|~~~)$/.test(raw.trimEnd()) && diagrams()?.Diagram;
  return Diagram ? <Diagram source={text} /> : <Code text={text} language={language} growing={growing} />;
}
