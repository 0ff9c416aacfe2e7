import { expect, test } from "./support/fixtures";
import { button, cards } from "./support/page";
import { chromium } from "./support/programs";
import { claims, decrypt, keptBy, receiver, subscribeAt } from "./support/push";

// The headless shell shows no notifications.
test.use({ launchOptions: chromium() });

test("a notice goes from the page's subscription through a busy push service to the screen", async ({
  page,
  context,
  pier,
}) => {
  const [service, webhook] = [await receiver(), await receiver()];
  pier.configure({ notify: { webhook: webhook.url } });
  await context.grantPermissions(["notifications"]);
  await page.addInitScript(subscribeAt, `${service.url}/push`);
  await page.goto(`${pier.url}/?token=${pier.token}&view=settings`);
  await expect(button(page, "Turn on")).toBeVisible();
  expect(context.serviceWorkers()).toEqual([]);
  const devtools = await context.newCDPSession(page);
  const registered = new Promise<string>((resolve) =>
    devtools.on(
      "ServiceWorker.workerRegistrationUpdated",
      ({ registrations: [first] }) => first && resolve(first.registrationId),
    ),
  );
  await devtools.send("ServiceWorker.enable");
  await button(page, "Turn on").click();
  await expect(button(page, "Turn off")).toBeVisible();
  const kept = await keptBy(page);

  // The session is done while the service rests, and that news must not overtake the question.
  service.refusals.push([429, { "Retry-After": "2" }]);
  const session = await pier.session({ title: "Night shift", mode: "ask" });
  await session.send("!bash touch pushed");
  await expect.poll(() => service.received.length).toBeGreaterThan(0);
  const [{ id }] = (await pier.api("GET", "dialogs")).dialogs;
  await session.post("/ui-response", { id, confirmed: false });
  await expect.poll(() => service.received.length).toBe(3);
  const [refused, repeated] = service.received;
  expect(repeated.at - refused.at).toBeGreaterThanOrEqual(2000);
  const messages = service.received.map((message) => decrypt(message, kept));
  expect(messages.map((message) => JSON.parse(message).kind)).toEqual(["needs-you", "needs-you", "done"]);
  expect(repeated.headers).toMatchObject({ "content-encoding": "aes128gcm", urgency: "high" });
  const { aud, exp, sub } = claims(repeated, kept);
  expect([aud, sub]).toEqual([service.url, expect.stringMatching(/^https:/)]);
  const hoursLeft = (exp - Date.now() / 1000) / 3600;
  expect(hoursLeft > 0 && hoursLeft <= 24).toBe(true);

  const registrationId = await registered;
  // Chromium drops a notification that is being shown just as the list is read, so the list is read afterwards.
  const showing = await context.serviceWorkers()[0].evaluateHandle(() => {
    const { registration } = self as unknown as { registration: ServiceWorkerRegistration };
    const show = registration.showNotification.bind(registration);
    const done = new Promise<void>((resolve) => {
      registration.showNotification = (...args) => show(...args).then(resolve);
    });
    return { done };
  });
  await devtools.send("ServiceWorker.deliverPushMessage", { origin: pier.url, registrationId, data: messages[1] });
  await showing.evaluate(({ done }) => done);
  const shown = () =>
    page.evaluate(async () => {
      const all = await (await navigator.serviceWorker.ready).getNotifications();
      return all.map(({ title, body, data, actions }) => ({ title, body, data, actions }));
    });
  const link = `${pier.url}/?session=${session.id}`;
  await expect
    .poll(shown)
    .toEqual([{ title: "Night shift", body: "Allow bash?\ntouch pushed", data: link, actions: [] }]);
  expect(JSON.parse(String(webhook.received[0].body))).toMatchObject({ kind: "needs-you", url: link });

  // A service that no longer knows the subscription hears no more, until any view of the page renews it.
  async function finish() {
    const heard = webhook.received.length;
    await session.send("hello");
    await expect.poll(() => webhook.received.length).toBeGreaterThan(heard);
  }
  for (const status of [404, 410]) {
    service.received.length = 0;
    service.refusals.push([status]);
    await finish();
    await expect.poll(() => service.refusals).toEqual([]);
    await finish();
    await Promise.all([page.waitForResponse(/push\/subscribe$/), page.goto(link)]);
    expect(service.received).toHaveLength(1);
  }
  await session.send("!bash touch renewed");
  await expect(cards(page)).toContainText("touch renewed");
  await expect.poll(() => service.received).toHaveLength(2);

  await page.goto(`${pier.url}/?view=settings`);
  await button(page, "Turn off").click();
  await expect(button(page, "Turn on")).toBeVisible();

  // A subscription that another pier made at this address is of no use to this one.
  const foreign = JSON.stringify({ ...kept, serverKey: btoa("another key") });
  await page.evaluate((made) => sessionStorage.setItem("subscription", made), foreign);
  await page.reload();
  await page.waitForFunction(() => !sessionStorage.subscription);
});
