/**
 * A browser controlled directly over the DevTools protocol. Playwright keeps every page visible and makes the browser
 * retain network responses, so it cannot test hidden pages or memory use.
 */
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { WebSocket } from 'ws';
import { getLaunchOptions } from './browser';

const BROWSER_FLAGS = ['--headless', '--remote-debugging-port=0', '--no-first-run', '--disable-background-networking'];

/** Starts a browser with a new profile. `events` emits each protocol event under its method name. */
export async function startDevToolsBrowser() {
  const { executablePath, args } = getLaunchOptions();
  const profileDirectory = mkdtempSync(join(tmpdir(), 'pitwall-profile-'));
  const sandboxFlags = process.getuid?.() === 0 ? ['--no-sandbox'] : [];
  const commandLine = [
    ...args,
    ...BROWSER_FLAGS,
    ...sandboxFlags,
    `--user-data-dir=${profileDirectory}`,
    '--window-size=1440,900',
    'about:blank',
  ];
  const child = spawn(executablePath, commandLine, { stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(child, 'close');
  const killBrowser = () => child.kill();
  process.on('exit', killBrowser);
  const webSocketUrl = await new Promise((resolve, reject) => {
    createInterface(child.stderr).on('line', (line) => line.startsWith('DevTools') && resolve(line.split(' ').at(-1)));
    exited.then(([code]) => reject(new Error(`the browser exited with ${code}`)), reject);
  });
  const socket = new WebSocket(webSocketUrl, { perMessageDeflate: false });
  await once(socket, 'open');

  const events = new EventEmitter();
  const pendingCalls = new Map();
  let lastId = 0;
  socket.on('message', (text) => {
    const { id, method, params, result, error } = JSON.parse(text);
    if (method) events.emit(method, params);
    else if (error) pendingCalls.get(id).reject(new Error(error.message));
    else pendingCalls.get(id).resolve(result);
    pendingCalls.delete(id);
  });

  /** Creates the session of one page or worker. `evaluate` takes an expression, or a function and JSON arguments. */
  const createSession = (sessionId?) => {
    const send = (method, params = {}) =>
      new Promise((resolve, reject) => {
        pendingCalls.set(++lastId, { resolve, reject });
        socket.send(JSON.stringify({ id: lastId, sessionId, method, params }));
      });
    const evaluate = async (code, ...callArgs) => {
      const expression = typeof code === 'string' ? code : `(${code})(...${JSON.stringify(callArgs)})`;
      const reply = await send('Runtime.evaluate', { expression, awaitPromise: true, returnByValue: true });
      if (reply.exceptionDetails) throw new Error(reply.exceptionDetails.exception?.description);
      return reply.result.value;
    };
    return { send, evaluate };
  };
  const { send } = createSession();

  return {
    events,
    createSession,
    /** Opens a blank tab in the foreground, which hides the other tabs. */
    async openTab() {
      const { targetId } = await send('Target.createTarget', { url: 'about:blank' });
      return createSession((await send('Target.attachToTarget', { targetId, flatten: true })).sessionId);
    },
    async close() {
      process.off('exit', killBrowser);
      killBrowser();
      await exited;
      rmSync(profileDirectory, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
