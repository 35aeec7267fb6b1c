// Makes the kiosk's pictures in docs/images, of a simulated person: node tests/web/kiosk-screenshots.js

import { fileURLToPath } from "node:url";
import { openPage, startDaemon } from "./support.js";

const daemon = await startDaemon();
try {
  const viewport = { width: 1024, height: 640 };
  const page = await openPage(`${daemon.url}/kiosk`, { token: daemon.token("enroller"), viewport });
  /** @param {string} name */
  const shoot = (name) =>
    page.screenshot({ path: fileURLToPath(new URL(`../../docs/images/kiosk-${name}.png`, import.meta.url)) });

  await page.getByLabel("Name").fill("Robin Example");
  await page.getByLabel("Id or staff").fill("visitor-17");
  await page.getByRole("button", { name: "Start" }).click();
  await page.mouse.move(0, 0);
  await shoot("notice");
  await page.getByRole("button", { name: "I agree" }).click();
  await page.getByText("Turn a little to your left").waitFor();
  await page.waitForTimeout(300);
  await shoot("pose");
  await page.getByText("The camera recognised you").waitFor();
} finally {
  await daemon.stop();
}
