/**
 * Counts the built page's lost and repeated samples through long faults. Usage: `npm run bench page-reconnects
 * [FILTER]`.
 */
import { chromium } from '@playwright/test';
import { getLaunchOptions } from '../support/browser';
import { startSite } from '../support/page';
import { runPageReconnect } from '../support/page-reconnect';
import { findScenarios, formatErrorCounts, formatNumber } from '../support/reconnect-scenarios';

const formatSeconds = (durationUs) => (durationUs === undefined ? '' : `${(durationUs / 1e6).toFixed(2)} s`);

const site = await startSite();
const browser = await chromium.launch(getLaunchOptions());
console.log(
  '| Samples/s | Fault | Published | Page, lost / repeated | `EventSource` | Current after the reconnect | Current after the link returned |',
);
console.log('| --- | --- | --- | --- | --- | --- | --- |');
try {
  const context = await browser.newContext({ viewport: { width: 800, height: 450 } });
  // tsx wraps each named function in a call to `__name`, including functions that run in the page.
  await context.addInitScript('globalThis.__name = (target) => target');
  for (const [samplesPerSecond, name, injectFault] of findScenarios(process.argv[2])) {
    const result = await runPageReconnect(context, site.url, { samplesPerSecond, injectFault, timeoutSec: 90 });
    const eventSourceCell = `${formatErrorCounts(result.plain)}${result.plain.caughtUp ? '' : ', still behind'}`;
    const times = /^(Healthy|Three)/.test(name)
      ? ['', '']
      : [result.afterReconnectUs, result.afterReturnUs].map(formatSeconds);
    console.log(
      `| ${[formatNumber(samplesPerSecond), name, formatNumber(result.publishedCount), formatErrorCounts(result.page), eventSourceCell, ...times].join(' | ')} |`,
    );
    if (result.page.lost + result.page.repeated > 0) process.exitCode = 1;
  }
} finally {
  await browser.close();
  site.close();
}
