// Renders a VRM with three-vrm: node reference.mjs CHROMIUM MODEL OUT.json. The page's files all come from disk.
import { readFileSync, writeFileSync } from "node:fs";
import { chromium } from "playwright-core";

const STUDIO = { size: 640, fov: 30, background: "#306050", to_sun: [0.6, 0.5, 0.62], sun_energy: 0.75, ambient: 0.25 };

const [executablePath, model, out] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath, args: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"] });
try {
  const page = await browser.newPage();
  await page.route("**", (route) => {
    const { pathname } = new URL(route.request().url());
    return pathname === "/model.vrm" ? route.fulfill({ body: readFileSync(model) }) : route.fulfill({ path: `.${pathname}` });
  });
  await page.goto("http://localhost/reference.html");
  const views = await page.evaluate((studio) => window.shoot(studio), STUDIO);
  writeFileSync(out, JSON.stringify({ studio: STUDIO, views }));
} finally {
  await browser.close();
}
