import { useEffect, useRef } from "preact/hooks";
import { encode } from "uqr";
import { get } from "../api/http";
import type { DeviceList, Pairing } from "../api/types";
import { t } from "../i18n";
import { timeLeft } from "../i18n/format";
import { Button } from "../ui/button";
import { CopyButton } from "../ui/copy-button";
import { Form } from "../ui/form";
import { Await, useLoad } from "../ui/load";

const askEveryMs = 1000;

/** The server names a device as "Safari on iPhone". */
export const deviceName = (name: string) =>
  name.replace(/(.+) on (.+)/, (_, browser, system) => t("{0} on {1}", browser, system));

/** Shows a code for as long as the server says that it would work. */
export function Invitation({ pairing, renew }: { pairing: Pairing; renew(): Promise<unknown> }) {
  const list = useLoad((signal) => get<DeviceList>("devices", {}, signal), []);
  const over = list.value && !list.value.pairings?.includes(pairing.id);
  useEffect(() => {
    if (over || !list.value) return;
    const timer = setTimeout(list.reload, askEveryMs);
    return () => clearTimeout(timer);
  }, [list.value]);
  const before = useRef<DeviceList>(undefined);
  before.current ??= list.value;
  const joined = list.value?.devices.findLast(({ id }) => !before.current?.devices.some((old) => old.id === id));

  if (!over) return <Await loaded={list}>{() => <Code {...pairing} />}</Await>;
  return (
    <Form submit={renew}>
      <p role="status">
        {joined ? t("{0} is signed in.", deviceName(joined.name)) : t("This code was used, or has expired.")}
      </p>
      <div class="actions">
        <Button type="submit">{t("Make a new code")}</Button>
      </div>
    </Form>
  );
}

const isLoopback = (url: string) => /^(localhost|127\..*|\[::1\])$/.test(new URL(url).hostname);

function Code({ url: given, code, expiresAt }: Pairing) {
  // A server that does not know its public address is still reached at the one in the address bar.
  const url = isLoopback(given) ? new URL(`./?token=${code}`, document.baseURI).href : given;
  const { data, size } = encode(url, { border: 4 });
  const squares = data.flatMap((row, y) => row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : ""))).join("");
  return (
    <div class="invitation">
      <svg class="qr" viewBox={`0 0 ${size} ${size}`} role="img" aria-label={t("QR code of the sign-in link")}>
        <path d={squares} />
      </svg>
      <p>
        <code>{code}</code>
        <CopyButton text={url} />
      </p>
      <small>
        {t("Scan it, or type the code on the other device. It works once.")} {t("{0} left", timeLeft(expiresAt))}
      </small>
      {isLoopback(url) && (
        <p class="failure">
          {t("Only this machine can open this address. Start pier with --public-url to pair a phone.")}
        </p>
      )}
    </div>
  );
}
