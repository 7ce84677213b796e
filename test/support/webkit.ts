/** Drives WebKitGTK under Xvfb with the WebDriver protocol. Playwright supports only its own WebKit build. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect } from '@playwright/test';
import { findFreePort } from './pitwall';

/** Starts the browser. The result has the `goto`, `evaluate` and `click` of a Puppeteer page. */
export async function launchWebKit(addCleanup) {
  const port = await findFreePort();
  // A process group of its own lets one signal end Xvfb, the driver and the browser.
  const driverProcess = spawn('xvfb-run', ['--auto-servernum', 'WebKitWebDriver', `--port=${port}`], {
    detached: true,
    stdio: 'ignore',
    // As on a wall's machine that has no locale, `navigator.language` is then not a valid language tag.
    env: { ...process.env, LC_ALL: 'C' },
  });
  await once(driverProcess, 'spawn');
  addCleanup(() => process.kill(-driverProcess.pid));

  const sendCommand = async (method, path, body?) => {
    const response = await fetch(`http://127.0.0.1:${port}${path}`, { method, body: JSON.stringify(body) });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`WebDriver ${method} ${path} failed: ${value.error}: ${value.message}`);
    return value;
  };
  await expect(() => sendCommand('GET', '/status'), 'WebKitWebDriver must be installed and start').toPass();
  const { sessionId } = await sendCommand('POST', '/session', { capabilities: {} });
  addCleanup(() => sendCommand('DELETE', `/session/${sessionId}`));
  const sendSessionCommand = (path, body) => sendCommand('POST', `/session/${sessionId}${path}`, body);

  return {
    goto: (url) => sendSessionCommand('/url', { url }),
    evaluate: (source, ...args) =>
      sendSessionCommand('/execute/sync', {
        script: typeof source === 'string' ? `return ${source}` : `return (${source})(...arguments)`,
        args,
      }),
    async click(selector) {
      const element = await sendSessionCommand('/element', { using: 'css selector', value: selector });
      await sendSessionCommand(`/element/${Object.values(element)[0]}/click`, {});
    },
  };
}
