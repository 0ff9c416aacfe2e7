import { effect } from "@preact/signals";
import { render } from "preact";
import { applyLanguage, language } from "./i18n";
import { followRoute } from "./model/session";
import { App } from "./shell/app";
import { renewSubscription } from "./state/push";
import { followServer } from "./state/server";
import { theme } from "./state/theme";
import { dropRepeatedClicks } from "./ui/double-click";
import "./styles/index.css";

// The requests leave before anything is drawn.
followRoute();
followServer();
renewSubscription().catch(() => {}); // the settings then show notifications as off

dropRepeatedClicks();
effect(() => {
  document.documentElement.dataset.theme = theme.value;
});

// Without its translations the page is still of use, in English.
applyLanguage(language.value).finally(() => render(<App />, document.body));
