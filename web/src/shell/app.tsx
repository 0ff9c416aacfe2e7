import { useLayoutEffect } from "preact/hooks";
import { signedIn } from "../api/http";
import { InboxView } from "../inbox/view";
import { openSession } from "../model/session";
import { SessionView } from "../session/view";
import { drawerOpen, route } from "../state/route";
import { lazy } from "../ui/lazy";
import { Notices } from "../ui/notices";
import { Conditions } from "./conditions";
import { Home } from "./home";
import { onShortcut } from "./shortcuts";
import { Sidebar } from "./sidebar";
import { SignIn } from "./sign-in";

const Settings = lazy(async () => (await import("../settings/view")).Settings);
const Schedules = lazy(async () => (await import("../schedules/view")).Schedules);

export function App() {
  // A layout effect, so that a page which can be seen already takes keys.
  useLayoutEffect(() => {
    addEventListener("keydown", onShortcut);
    return () => removeEventListener("keydown", onShortcut);
  }, []);
  if (!signedIn.value) return <SignIn />;
  return (
    <div class={`app ${drawerOpen.value ? "drawer-open" : ""}`}>
      <Sidebar />
      <main inert={drawerOpen.value}>
        <Conditions />
        <div class="page">
          <Page />
          <Notices />
        </div>
      </main>
    </div>
  );
}

function Page() {
  const session = openSession.value;
  if (session) return <SessionView key={session.id} session={session} />;
  if (route.value.view === "inbox") return <InboxView />;
  if (route.value.view === "schedules") return <Schedules />;
  return ["settings", "providers", "rules"].includes(route.value.view ?? "") ? <Settings /> : <Home />;
}
